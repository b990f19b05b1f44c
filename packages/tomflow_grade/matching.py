"""Comparing a short free answer with its gold text, without a judge."""

import re
from collections import Counter
from collections.abc import Sequence

from tomflow_grade.numerals import IN_DIGITS, from_digits
from tomflow_grade.text import plain, stated_answer

_WORD = re.compile(rf"(?<!\w)({IN_DIGITS})(?!\w)|(\w+)")
ARTICLES = frozenset({"a", "an", "the"})


def words(text: str) -> list[str]:
    """In lower case and without punctuation, with each number in one spelling."""
    return [word or from_digits(number) for number, word in _WORD.findall(plain(text).casefold())]


def matches(reply: str, gold: str) -> bool:
    """Whether the reply, or what it states as its answer, is the gold text but for case, punctuation and articles."""
    stated = stated_answer(plain(reply))
    said, wanted = words(reply if stated is None else stated.partition("\n")[0]), words(gold)
    if not (core := [word for word in wanted if word not in ARTICLES]):
        return reply.strip(" .").casefold() == gold.strip(" .").casefold()
    return [word for word in said if word not in ARTICLES] == core


def token_f1(reply: Sequence[str], gold: Sequence[str]) -> float:
    shared = (Counter(reply) & Counter(gold)).total()
    return 2 * shared / (len(reply) + len(gold)) if shared else 0.0
