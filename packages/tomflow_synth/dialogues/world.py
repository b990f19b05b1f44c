"""Who heard what about one plan, and what follows for beliefs of any order."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple


class Turn(NamedTuple):
    kind: Literal["leave", "join", "chat", "aside", "state", "change", "relay"]
    """The last three give the plan's `value`. An `aside` gives a value for another `topic`."""
    speaker: str
    value: str = ""
    topic: str = ""
    group: int = 0
    """A room is a conversation's only group."""
    to: str = ""
    """The recipient, if it is a direct message and so in no group."""


class Conversation(NamedTuple):
    people: Sequence[str]
    groups: Sequence[Sequence[str]]
    """Their members at the start."""
    turns: Sequence[Turn]


class Statement(NamedTuple):
    value: str
    audience: frozenset[str]
    """Each of them knows that the others heard it."""
    relayed: bool


def audiences(conversation: Conversation) -> Iterator[tuple[Turn, frozenset[str]]]:
    """People witness their own coming and going."""
    groups = [frozenset(members) for members in conversation.groups]
    for turn in conversation.turns:
        if turn.kind == "join":
            groups[turn.group] |= {turn.speaker}
        yield turn, frozenset((turn.speaker, turn.to)) if turn.to else groups[turn.group]
        if turn.kind == "leave":
            groups[turn.group] -= {turn.speaker}


def statements(conversation: Conversation) -> list[Statement]:
    return [
        Statement(turn.value, audience, turn.kind == "relay")
        for turn, audience in audiences(conversation)
        if turn.kind in ("state", "change", "relay")
    ]


def belief(said: Sequence[Statement], chain: Sequence[str]) -> str:
    """What the first of a chain thinks that the next thinks, and so on. Empty if the last has no idea."""
    for statement in reversed(said):
        if statement.audience.issuperset(chain):
            return statement.value
    return ""


def is_settled(said: Sequence[Statement], thinker: str, other: str) -> bool:
    """Whether a reader can tell what one person thinks that another thinks.

    One who has no idea cannot say what another thinks. One who has it second-hand may guess that the other was told.
    """
    own = belief(said, [thinker])
    first_hand = any(each.value == own and thinker in each.audience and not each.relayed for each in said)
    return bool(own) and (first_hand or belief(said, [thinker, other]) == own)
