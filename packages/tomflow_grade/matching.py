"""Comparing a short free answer with its gold text, without a judge."""

import re
from collections import Counter
from collections.abc import Sequence

from tomflow_grade.numerals import IN_DIGITS, from_digits
from tomflow_grade.text import declarations, plain

_WORD = re.compile(rf"(?<!\w)({IN_DIGITS})(?!\w)|(\w+)")
_ARTICLES = frozenset({"a", "an", "the"})


def words(text: str) -> list[str]:
    """In lower case and without punctuation, with each number in one spelling."""
    return [word or from_digits(number) for number, word in _WORD.findall(plain(text).casefold())]


def matches(reply: str, gold: str) -> bool:
    """Whether the reply, or what it declares as its answer, is the gold text but for case, punctuation and articles."""
    declared = declarations(plain(reply))
    said, wanted = words(declared[0].partition("\n")[0] if declared else reply), words(gold)
    if not (core := [word for word in wanted if word not in _ARTICLES]):
        return reply.strip(" .").casefold() == gold.strip(" .").casefold()
    return [word for word in said if word not in _ARTICLES] == core


def token_f1(reply: Sequence[str], gold: Sequence[str]) -> float:
    shared = (Counter(reply) & Counter(gold)).total()
    return 2 * shared / (len(reply) + len(gold)) if shared else 0.0
