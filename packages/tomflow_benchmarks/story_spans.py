"""Which sentences of a story are its comings and goings, and which its move."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

STORY, QUESTION, LAST = FIXED_SPANS = ("story", "question", "last")
"""Every prompt has these: the whole story, all that follows it but the last token, and that token."""
USUAL_SPANS = {
    "leaving": (
        "leaves, left, exits, exited, returns, returned, enters, entered, "
        "goes out, went out, goes outside, went outside, comes back, came back"
    ).split(", "),
    "move": ["moves", "moved", "takes", "took"],
}
_END = re.compile(r"""[.!?]+["'”’)]*(?=\s)|[。！？]+[”」]*|\S(?=[ \t]*\n)""")  # noqa: RUF001
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")


class Sentence(NamedTuple):
    end: int
    """Where it ends in the story. The space after it belongs to the next."""
    span: str | None


def whole(phrase: str) -> str:
    """A pattern for a phrase that is no part of a longer word, in a script that parts its words."""
    return re.escape(phrase) if _UNSPACED.search(phrase) else rf"(?<!\w){re.escape(phrase)}(?!\w)"


def sentences(story: str, spans: Mapping[str, Sequence[str]]) -> list[Sentence]:
    patterns = {name: "|".join(map(whole, phrases)) for name, phrases in spans.items()}
    ends = sorted({*(match.end() for match in _END.finditer(story)), len(story.rstrip())})
    return [
        Sentence(end, next((name for name, each in patterns.items() if re.search(each, story[start:end], re.I)), None))
        for start, end in pairwise([0, *ends])
    ]


def side_by_side(one: str, other: str, spans: Mapping[str, Sequence[str]]) -> tuple[list[Sentence], list[Sentence]]:
    """A sentence of no span takes that of its counterpart, as "Ann stays" does beside "Ann leaves"."""
    first, second = sentences(one, spans), sentences(other, spans)
    if len(first) != len(second):
        return first, second

    def filled(own: list[Sentence], theirs: list[Sentence]) -> list[Sentence]:
        return [Sentence(a.end, a.span or b.span) for a, b in zip(own, theirs, strict=True)]

    return filled(first, second), filled(second, first)
