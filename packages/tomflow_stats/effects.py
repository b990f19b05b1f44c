"""Effects, with intervals and tests that cover the sampling of stories and of seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from tomflow_stats.terms import Spread, Term, shared_replicates, spread_of
from tomflow_stats.unseen import Unseen, sign_test


@dataclass(frozen=True)
class Effect:
    """A sum of terms. With one seed and one test, its interval is the cluster-robust t interval.

    Where few stories changed, a t interval claims too much: the next story might change wholly. So the interval also
    bounds what stories that went unseen could do. That bound counts in full if the scores show no spread at all, and
    otherwise by the share of stories that did not change.
    """

    terms: Sequence[Term]
    """Empty if no item could be paired."""

    @cached_property
    def value(self) -> float | None:
        return round(sum(float(term.means.mean()) for term in self.terms), 15) + 0.0 if self.terms else None

    @cached_property
    def spread(self) -> Spread | None:
        return spread_of(self.terms) if self.terms else None

    @cached_property
    def error_and_df(self) -> tuple[float, float] | None:
        variance, df = self.spread.variance_and_df() if self.spread else (0.0, 0.0)
        return (variance**0.5, df) if variance else None

    @property
    def n_items(self) -> int:
        return sum(term.n_items for term in self.terms)

    @property
    def n_clusters(self) -> int:
        return int(self.spread.sizes.sum()) if self.spread else sum(len(term.stories) for term in self.terms)

    @property
    def n_seeds(self) -> int:
        own = [term for term in self.terms if not term.people]
        return len(shared_replicates(own)) if own else 0

    def interval(self, confidence: float) -> tuple[float, float] | tuple[None, None]:
        if self.value is None or not self._is_defined:
            return None, None
        tail = (1 - confidence) / 2
        half = -float(stdtrit(self.error_and_df[1], tail)) * self.error_and_df[0] if self.error_and_df else 0.0
        down, up = (max([half, *(each.distance(tail) for each in self._unseen[side])]) for side in (1, -1))
        limit = sum(term.reach for term in self.terms) if all(term.bounded for term in self.terms) else float("inf")
        return max(self.value - down, -limit), min(self.value + up, limit)

    def p_beyond(self, bound: float, side: int) -> float | None:
        """The one-sided p-value for the effect being above (`side` 1) or below (-1) a bound."""
        if self.value is None or not self._is_defined:
            return None
        distance = side * (self.value - bound)
        usual = float(distance <= 0)
        if self.error_and_df:
            usual = float(stdtr(self.error_and_df[1], -distance / self.error_and_df[0]))
        return max([usual, *(each.p_value(distance) for each in self._unseen[side])])

    def p_value(self) -> float | None:
        return p_together([self])

    def p_equivalence(self, margin: float) -> float | None:
        """Schuirmann's (1987) two one-sided tests."""
        sides = self.p_beyond(-margin, 1), self.p_beyond(margin, -1)
        return None if sides[0] is None or sides[1] is None else max(sides[0], sides[1])

    def summary(self, confidence: float) -> dict[str, float | None]:
        low, high = self.interval(confidence)
        counts = {"n_items": self.n_items, "n_clusters": self.n_clusters, "n_seeds": self.n_seeds}
        return {"effect": self.value, "ci_low": low, "ci_high": high, "p_value": self.p_value(), **counts}

    @property
    def _is_defined(self) -> bool:
        return bool(self.error_and_df or (self.spread and len(self.spread.sizes)))

    @cached_property
    def _unseen(self) -> dict[int, list[Unseen]]:
        """By side, one for each test."""
        found: dict[int, list[Unseen]] = {1: [], -1: []}
        for term in (term for term in self.terms if len(term.stories)):
            moved = {side: int(np.count_nonzero(side * term.changes > 0)) for side in found}
            weight, largest = term.unchanged if self.error_and_df else 1, float(abs(term.changes).max(initial=0))
            mean = float(term.means.mean())
            for side, own in found.items():
                p_sign = sign_test(moved[side], moved[-side])
                own.append(Unseen(len(term.stories), weight, side * mean, term.reach, largest, p_sign))
        return found


def p_together(effects: Sequence[Effect], bound: float = 0) -> float | None:
    """For all being further from zero than `bound`, to one side: the largest of their p-values (Berger, 1982)."""
    sides = [[effect.p_beyond(side * bound, side) for effect in effects] for side in (1, -1)]
    return None if None in sides[0] else min(1.0, *(2 * max(p or 0.0 for p in side) for side in sides))


def weighted(*parts: tuple[float, Effect]) -> Effect:
    """A sum of effects. It is undefined if one of them is."""
    terms = [term.times(weight) for weight, effect in parts for term in effect.terms]
    return Effect(terms if all(effect.terms for _, effect in parts) else [])


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjustment. A test that could not be made is not one of the family."""
    # statsmodels' multipletests runs the garbage collector at every call, which takes a tenth of a second.
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = highest = min(1.0, max(highest, (len(ranked) - rank) * p))
    return adjusted
