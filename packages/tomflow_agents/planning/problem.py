"""What a question is parsed into."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

CONTAINERS = ("cabinet", "dishwasher", "fridge", "microwave", "stove")


class Unreadable(Exception):
    """The text has no reading, or several. `reason` is one of a few phrases, so that refusals can be counted."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason = reason


@dataclass(frozen=True)
class Place:
    """A container or a surface. Like surfaces in a room are one place, since they are seen together."""

    room: str
    kind: str
    number: int = 0
    """From the left, where a room has several."""

    @property
    def is_container(self) -> bool:
        return self.kind in CONTAINERS

    @property
    def name(self) -> str:
        if self.number:
            return f"{self.number}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(self.number, 'th') } {self.kind}"
        return f"{self.room} {self.kind}" if self.kind == "cabinet" else self.kind


@dataclass(frozen=True)
class Apartment:
    rooms: tuple[str, ...]
    contents: Mapping[Place, frozenset[str]]
    """Every place, with the kinds of object that it holds."""


@dataclass(frozen=True)
class Step:
    verb: Literal["walk to", "open", "close"]
    target: Place | str
    """A place, or the name of a room or of an object."""

    def __str__(self) -> str:
        return f"{self.verb} the {self.target.name if isinstance(self.target, Place) else self.target}"


@dataclass(frozen=True)
class BeliefQuestion:
    goal: str
    place: Place
    there: tuple[bool, ...]
    """For each option, whether it says that the agent thinks the goal is in the place."""


@dataclass(frozen=True)
class GoalQuestion:
    goals: tuple[str, ...]
    """One for each option."""
    ruled_out: tuple[str, Place] | None = None
    """An object, and a place where the agent is said to think that there is none."""


@dataclass(frozen=True)
class Problem:
    apartment: Apartment
    start: str
    """The room in which the agent is at first."""
    steps: tuple[Step, ...]
    question: BeliefQuestion | GoalQuestion
