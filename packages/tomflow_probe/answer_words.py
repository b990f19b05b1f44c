"""Which flips a push could make by only favouring some words of the answers, without touching the label.

A difference of means holds whatever goes with the label, and so also the words that one value's answers have more
often. Where each value always has one answer, it may hold nothing else.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple, Self


class Fork(NamedTuple):
    """The first tokens in which an item's gold and its goal differ. None where one of them has ended."""

    side: int
    gold: int | None
    goal: int | None

    @classmethod
    def between(cls, side: int, gold: Sequence[int], goal: Sequence[int]) -> Self:
        return cls(side, *next((pair for pair in zip_longest(gold, goal) if pair[0] != pair[1]), (None, None)))


def against_words(fitted: Sequence[Fork], held_out: Sequence[Fork]) -> list[bool]:
    """For each held-out item, whether the words that the direction favours are no help in reaching its goal."""
    first, second = (Counter(fork.gold for fork in fitted if fork.side == side) for side in (0, 1))

    def leaning(token: int | None) -> int:
        """Towards the second value. It is a difference of shares, in whole numbers so that ties are exact."""
        return second[token] * first.total() - first[token] * second.total()

    return [(1 - 2 * fork.side) * (leaning(fork.goal) - leaning(fork.gold)) <= 0 for fork in held_out]
