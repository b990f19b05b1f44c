"""Where the agent is before each step, and where a goal may be for all that the agent has seen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from tomflow_agents.planning.problem import Place, Problem, Step


@dataclass(frozen=True)
class Moment:
    """What the policy is given, and the step that the agent then took."""

    goal: str
    belief: tuple[Place, ...]
    found: bool
    """The agent has seen the goal, in the places of the belief."""
    room: str
    at: Place | None
    opened: bool
    step: Step

    def without(self, place: Place | None) -> Self:
        return replace(self, belief=tuple(other for other in self.belief if other != place))


def moments(problem: Problem, goal: str) -> Iterator[Moment]:
    """Being in a room shows its surfaces, and opening a container shows its inside."""
    contents = problem.apartment.contents
    places = sorted(contents, key=lambda place: (place.room, place.kind, place.number))
    seen: set[Place] = set()
    room, at, opened = problem.start, None, False
    for step in problem.steps:
        seen |= {place for place in places if place.room == room and not place.is_container}
        found = tuple(place for place in places if place in seen and goal in contents[place])
        belief = found or tuple(place for place in places if place not in seen)
        yield Moment(goal, belief, bool(found), room, at, opened, step)
        at, opened = step.target if isinstance(step.target, Place) else None, step.verb == "open"
        if isinstance(step.target, str) and step.target in problem.apartment.rooms:
            room = step.target
        if at and opened:
            seen.add(at)
