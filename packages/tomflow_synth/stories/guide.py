"""Predicting which questions a model fails, from their words and its answers so far.

It reads no tag, so nobody tells it what kinds of event there are, or which of them decide an answer.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from statistics import fmean

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from tomflow_core.records import Item

_WORD = re.compile(r"\w+")
_FREEDOM = 0.1
"""The inverse of the penalty on the weights."""


class Guide:
    """A logistic regression in which the failures together weigh as much as the successes, however few they are."""

    def __init__(self) -> None:
        self._rows: list[Counter[str]] = []
        self._right: list[bool] = []
        self._weights: dict[str, float] = {}
        self._bias = 0.0

    @property
    def is_ready(self) -> bool:
        """It has seen both a failure and a success."""
        return bool(self._weights)

    def learn(self, items: Iterable[Item], right: Iterable[bool]) -> None:
        self._rows += map(_features, items)
        self._right += right
        if len(set(self._right)) < 2:
            return
        words = DictVectorizer()
        fitted = LogisticRegression(C=_FREEDOM, class_weight="balanced", max_iter=1000)
        fitted.fit(words.fit_transform(self._rows), self._right)
        self._weights = dict(zip(words.feature_names_, fitted.coef_[0].tolist(), strict=True))
        self._bias = float(fitted.intercept_[0])

    def accuracy(self, story: Sequence[Item]) -> float:
        """It serves only to rank stories."""
        sums = (sum(self._weights.get(name, 0) * count for name, count in _features(item).items()) for item in story)
        return fmean((1 + math.tanh((self._bias + each) / 2)) / 2 for each in sums)


def _features(item: Item) -> Counter[str]:
    """The words of the question, of the story, and of its sentences on the people who are asked about."""
    asked = _WORD.findall(item.question)
    names = {word for word in asked[1:] if word.istitle()}
    found = Counter(f"question {word}" for word in asked)
    for sentence in item.context.split(". "):
        words, anywhere, about = _words(sentence)
        found.update(anywhere if names.isdisjoint(words) else anywhere + about)
    return found


@lru_cache(maxsize=10_000)
def _words(sentence: str) -> tuple[list[str], list[str], list[str]]:
    words = _WORD.findall(sentence)
    return words, [f"story {word}" for word in words], [f"about {word}" for word in words]
