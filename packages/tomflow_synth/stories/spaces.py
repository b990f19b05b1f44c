"""The worlds whose stories can be searched."""

import random
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, TypeVar

from tomflow_core.records import Item
from tomflow_synth import playroom, playroom_told
from tomflow_synth.stories import plots, questions
from tomflow_synth.stories.narration import draw_cast
from tomflow_synth.stories.world import Tell, World

Story = TypeVar("Story")
Question = TypeVar("Question")


class Space(Protocol[Story, Question]):
    """All the test stories that one cast can be in. Each is asked the same number and kinds of question."""

    events: ClassVar[int]
    """Of a whole story. One length for all, or a search could win by length alone."""
    step: ClassVar[int]
    """The events that a round of A* adds."""
    most_nodes: ClassVar[int]
    """It surely has so many different stories."""
    tags: ClassVar[tuple[str, ...]]
    """Those by which a model's failures are described."""

    def __init__(self, number: int, rng: random.Random) -> None: ...

    def start(self) -> Story: ...

    def length(self, story: Story) -> int: ...

    def grown(self, story: Story, rng: random.Random, length: int) -> Story:
        """A copy, with random events added."""

    def is_whole(self, story: Story) -> bool:
        """Together with its questions, the structure that a story needs to be kept."""

    def choose(self, story: Story, rng: random.Random) -> Sequence[Question]:
        """None if it cannot support them all."""

    def write(self, story: Story, asked: Sequence[Question], name: str, rng: random.Random) -> list[Item]: ...


class BeliefStories:
    events: ClassVar[int] = plots.MOST_EVENTS
    step: ClassVar[int] = 4
    most_nodes: ClassVar[int] = 10_000
    tags: ClassVar[tuple[str, ...]] = ("belief", "order", "about", "watching", "distraction", "lie")

    def __init__(self, number: int, rng: random.Random) -> None:
        self._number, self._cast = number, draw_cast("test", rng)

    def start(self) -> World:
        return self._cast.world()

    def length(self, story: World) -> int:
        return len(story.events)

    def grown(self, story: World, rng: random.Random, length: int) -> World:
        return plots.grow(story.branch(), self._cast, rng, length)

    def is_whole(self, story: World) -> bool:
        return len(story.events) == self.events and any(isinstance(event, Tell) for event in story.events)

    def choose(self, story: World, rng: random.Random) -> list[questions.Question]:
        return questions.choose(story, self._number, rng)

    def write(self, story: World, asked: Sequence[questions.Question], name: str, rng: random.Random) -> list[Item]:
        return questions.write(self._cast, story, asked, name, rng)


class Playroom:
    events: ClassVar[int] = playroom.MOST_EVENTS
    step: ClassVar[int] = 3
    most_nodes: ClassVar[int] = 200
    tags: ClassVar[tuple[str, ...]] = ("belief", "told")

    def __init__(self, number: int, rng: random.Random) -> None:
        self._cast = playroom.Cast.drawn(rng)

    def start(self) -> playroom.Room:
        return playroom.Room()

    def length(self, story: playroom.Room) -> int:
        return len(story.events)

    def grown(self, story: playroom.Room, rng: random.Random, length: int) -> playroom.Room:
        return playroom_told.grow(story, rng, length)

    def is_whole(self, story: playroom.Room) -> bool:
        return story.split == "test"

    def choose(self, story: playroom.Room, rng: random.Random) -> list[playroom.Question]:
        return playroom_told.choose(self._cast, story, rng)

    def write(
        self, story: playroom.Room, asked: Sequence[playroom.Question], name: str, rng: random.Random
    ) -> list[Item]:
        return playroom_told.write(self._cast, story, asked, name)


AnySpace = Space[Any, Any]
SPACES: dict[str, type[AnySpace]] = {"belief_stories": BeliefStories, "playroom_told": Playroom}
"""By the benchmark that has the same kind of story."""
