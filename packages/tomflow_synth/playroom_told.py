"""Playroom stories with one more kind of event: after the move, someone may be told the truth, or a lie.

No other playroom story has it, so a model that was trained on those has a known gap. They grow event by event, which
lets a search build them.
"""

import random
from collections.abc import Iterable, Sequence

from tomflow_core.records import Item
from tomflow_synth.playroom import MOST_EVENTS, MOVE, OTHERS, Cast, Event, Question, Room, as_items, belief_question
from tomflow_synth.splits import Numbered, Split

_TOLD = 0.1
"""The share of the events after the move."""


def grow(room: Room, rng: random.Random, length: int) -> Room:
    """The move is equally likely at each place but the first."""
    while (done := len(room.events)) < length:
        moved = MOVE in room.events
        if done and not moved and not rng.randrange(MOST_EVENTS - done):
            room = room.after(MOVE)
        else:
            room = room.after(Event("told" if moved and rng.random() < _TOLD else "toggle", rng.choice(OTHERS)))
    return room


def choose(cast: Cast, room: Room, rng: random.Random) -> list[Question]:
    """One on a true belief and one on a false one, or none if the story lacks either."""
    sides = {"true": sorted(room.knows), "false": sorted(set(OTHERS) - room.knows)}
    if not (room.is_divided and all(sides.values())):
        return []
    return [_question(cast, room, rng.choice(people), name) for name, people in sides.items()]


def write(cast: Cast, room: Room, questions: Sequence[Question], story: str) -> list[Item]:
    return as_items(story, cast.narrate(room), room, questions)


def generate(stories: int, split: Split) -> list[Item]:
    return _stories(range(stories), split)


def _question(cast: Cast, room: Room, person: int, name: str) -> Question:
    """The telling is decisive if the answer would be another without it."""
    question, occurs = belief_question(cast, room, person, name), any(event.kind == "told" for event in room.events)
    part = "decisive" if person in room.knows ^ room.saw else "incidental" if occurs else "absent"
    return question._replace(tags=question.tags | {"told": part})


def _cluster(number: int, split: Split) -> str:
    return f"told/{split}/{number}"


def _stories(numbers: Iterable[int], split: Split) -> list[Item]:
    return [item for number in numbers for item in _story(number, split)]


def _story(number: int, split: Split) -> list[Item]:
    rng = random.Random(f"playroom/{_cluster(number, split)}")
    cast = Cast.drawn(rng)
    while True:
        room = grow(Room(), rng, MOST_EVENTS)
        if room.split == split and (questions := choose(cast, room, rng)):
            return write(cast, room, questions, _cluster(number, split))


NUMBERED = Numbered(2, _cluster, _stories)
