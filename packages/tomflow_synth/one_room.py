"""A simulator of who believes what, for one object in one room with opaque containers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations


@dataclass(frozen=True)
class Leave:
    person: str


@dataclass(frozen=True)
class Enter:
    """Coming back does not show what the containers hold."""

    person: str


@dataclass(frozen=True)
class Put:
    person: str
    container: str


Event = Leave | Enter | Put


def simulate(people: Sequence[str], events: Sequence[Event], depth: int = 2) -> dict[tuple[str, ...], str]:
    """Where the object is believed to be, once everyone has started in the room and the events have happened.

    The key `()` is reality, `(a,)` is what a believes, and `(a, b)` is what a believes that b believes.
    """
    present = set(people)
    beliefs: dict[tuple[str, ...], str] = {}
    for event in events:
        match event:
            case Leave(person):
                present.remove(person)
            case Enter(person):
                present.add(person)
            case Put(_, container):
                for order in range(depth + 1):
                    beliefs |= dict.fromkeys(permutations(sorted(present), order), container)
    return beliefs
