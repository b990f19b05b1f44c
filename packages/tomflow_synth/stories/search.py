"""A* for stories that a model gets wrong, against the hardest of as many random stories.

Every scored node has the same kinds of question, so accuracies compare, and so do budgets. Both strategies report the
score on which they selected: that flatters both, and only another model's score on them is free of it.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from tomflow_core.errors import TomflowError
from tomflow_core.records import Item, Record
from tomflow_core.settings import ADDED, Settings
from tomflow_synth.stories.explorer import Explorer, rounds
from tomflow_synth.stories.spaces import AnySpace, BeliefStories

Score = Callable[[Sequence[Sequence[Item]]], list[float]]
"""The target model's accuracy on each story's questions."""

SEARCH, RANDOM, UNSELECTED = "search", "random", "none"
METRICS = {SEARCH: "searched_accuracy", RANDOM: "random_search_accuracy", UNSELECTED: "accuracy"}


class SearchSettings(Settings):
    stories: int = Field(100, ge=1, le=100_000)
    """Slots, each with its own people and things."""
    nodes: int = Field(50, ge=1, le=10_000)
    """The most stories that each strategy puts to the model for one slot."""
    completions: int = Field(8, ge=1, le=1000)
    """Random ones of a partial story, to tell how likely it is to miss the required structure. They cost no call."""
    seed: int = Field(0, ge=0)
    goal: Annotated[Literal["hardest", "failure"], ADDED] = "hardest"
    """Spend all the nodes on a slot's hardest story, or as few as possible on any story that the model fails."""


class Call(Record):
    """One question that was put to the model."""

    strategy: str
    slot: str
    attempt: int
    """The number of its story within the slot, from 0."""
    right: bool
    options: int
    tags: dict[str, str]


@dataclass(frozen=True)
class Searched:
    items: list[Item]
    calls: dict[str, int]
    """The questions that each strategy put to the model."""
    asked: Sequence[Call] = ()
    """All of them, if the goal was a failure."""


class Slot:
    """A cast, which is the same for every strategy."""

    def __init__(self, number: int, settings: SearchSettings, world: type[AnySpace]) -> None:
        self.name, self._completions = f"slot{number}", settings.completions
        seed = f"story_search/{settings.seed}/{number}"
        self._space = world(number, random.Random(seed))
        self._rngs = {strategy: random.Random(f"{seed}/{strategy}") for strategy in METRICS}

    def explorer(self, strategy: str, seen: Sequence[str] = ()) -> Explorer:
        return Explorer(self._space, f"{self.name}/{strategy}", self._rngs[strategy], self._completions, set(seen))

    def items(self, found: Mapping[str, Sequence[Item]]) -> list[Item]:
        """Those of the story that each strategy keeps, and of an unselected one."""
        stories = {**found, UNSELECTED: self.explorer(UNSELECTED).fresh().items}
        return [
            item.model_copy(
                update={
                    "item_id": f"{self.name}/{strategy}/{item.item_id.rpartition('/')[2]}",
                    "cluster": self.name,
                    "metric": metric,
                    "tags": item.tags | {"found_by": strategy},
                }
            )
            for strategy, metric in METRICS.items()
            for item in stories[strategy]
        ]


def search(score: Score, settings: SearchSettings, world: type[AnySpace] = BeliefStories) -> Searched:
    """For the hardest story of each slot."""
    slots = [Slot(number, settings, world) for number in range(settings.stories)]
    explorers = {strategy: [slot.explorer(strategy) for slot in slots] for strategy in (SEARCH, RANDOM)}
    calls = dict.fromkeys(explorers, 0)
    for count, last in rounds(settings.nodes):
        for strategy, own in explorers.items():
            if strategy == SEARCH:
                nodes = [(explorer, node) for explorer in own for node in explorer.expand(count, last=last)]
            else:
                nodes = [(explorer, explorer.fresh()) for explorer in own for _ in range(count)]
            for (explorer, node), accuracy in zip(nodes, score([node.items for _, node in nodes]), strict=True):
                explorer.record(node, checked(accuracy, node.items[0]))
                calls[strategy] += len(node.items)
    kept = ({strategy: own[n].hardest.items for strategy, own in explorers.items()} for n in range(len(slots)))
    return Searched([item for slot, found in zip(slots, kept, strict=True) for item in slot.items(found)], calls)


def checked(accuracy: float, item: Item) -> float:
    if not 0 <= accuracy <= 1:
        raise TomflowError(f"The search got {accuracy} for {item.cluster}. An accuracy is from 0 to 1.")
    return accuracy
