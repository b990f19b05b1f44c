"""What people come to believe about one fact: where a thing is, or what a container holds."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Event:
    kind: Literal["leave", "enter", "put", "label", "look", "open", "tell"]
    """`put` makes `value` the fact, `label` writes it up and `tell` whispers it. `look` is from the outside."""
    person: str
    value: str = ""
    listener: str = ""


@dataclass(frozen=True)
class Story:
    people: tuple[str, str, str]
    """All are in the room at first."""
    events: tuple[Event, ...]
    glass: Literal["", "containers", "table"] = ""
    """What is transparent."""
    illiterate: str = ""


def solve(story: Story) -> tuple[str, dict[str, str]]:
    """The fact, and the belief of each person who has one."""
    fact, label, present = "", "", set(story.people)
    beliefs: dict[str, str] = {}
    # A label does not sway those who have seen or been told since it was written.
    know_better: set[str] = set()
    for event in story.events:
        learners, learnt = set[str](), fact
        match event.kind:
            case "leave":
                present.remove(event.person)
            case "enter":
                present.add(event.person)
            case "put":
                fact = event.value
                learners, learnt = present, fact
            case "label":
                label, know_better = event.value, {event.person}
            case "tell":
                learners, learnt = {event.listener}, event.value
            case "open":
                learners = {event.person}
            case "look" if story.glass == "containers":
                learners = {event.person}
            case "look" if label and event.person != story.illiterate and event.person not in know_better:
                beliefs[event.person] = label
        beliefs |= dict.fromkeys(learners, learnt)
        know_better |= learners
    return fact, beliefs
