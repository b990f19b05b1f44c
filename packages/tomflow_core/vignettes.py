"""Vignettes about a character's inner state, and finding the words that name one."""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from tomflow_core.records import Record

Variant = Literal["implicit", "explicit", "conflicted"]

_FILLERS = frozenset(
    """about after another become becoming being else experiencing finding from getting having into more one's oneself
    other others over same self some someone something than that their them they what when with without""".split()
)
_ENDING = re.compile(r"(?<=\w{4})(?:ations?|ments?|ness|ance|ence|ing|ion|ity|ed|es|al|e|s|y)$")
_RELATED = (
    ("anger", "angr"),
    ("anxiet", "anxious"),
    ("curiosit", "curious"),
    ("death", "dying"),
    ("envy", "envi"),
    ("fury", "furious"),
    ("grief", "griev"),
    ("hate", "hatred"),
    ("loss", "losing", "lost"),
    ("pride", "proud"),
    ("relief", "reliev"),
    ("sadness", "sad"),
    ("shame", "ashamed"),
    ("terror", "terrif"),
)
"""Beginnings of words for one state that no ending turns into each other."""


class Vignette(Record):
    story: str
    """Shared by the variants of one scene."""
    variant: Variant
    kind: str
    """The type of question: emotion, fear, motivation or wound."""
    text: str
    question: str
    options: list[str]
    state: str
    """In a conflicted vignette, the one that the description points to."""
    spoken: str | None = None
    """The one that a conflicted vignette's dialogue points to."""
    names: list[str] = Field(default_factory=list)
    """The beginnings of the words that name `state`. By default they are taken from its own words."""
    setting: str
    relationship: str
    split: str


def stems_of(state: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+(?:'s)?", state.lower())
    telling = [word for word in words if len(word) > 3 and word not in _FILLERS] or words[-1:]
    stems = [_ENDING.sub("", word.removesuffix("'s")) for word in telling]
    related = [stem for group in _RELATED if any(word.startswith(group) for word in telling) for stem in group]
    return list(dict.fromkeys(stems + related))


def naming(stems: Iterable[str]) -> re.Pattern[str]:
    """Matches each word that begins with one of the stems."""
    alternatives = "|".join(re.escape(stem).replace(r"\ ", r"\s+") for stem in stems) or "(?!)"
    return re.compile(rf"\b(?:{alternatives})\w*", re.IGNORECASE)
