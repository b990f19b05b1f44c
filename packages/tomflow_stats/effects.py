"""Effects, with intervals and tests that cover the sampling of stories and of seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from scipy.special import stdtr, stdtrit

from tomflow_stats.terms import Spread, Term, shared_replicates, spread_of


@dataclass(frozen=True)
class Effect:
    """A sum of terms. With one seed and one test, its interval is the cluster-robust t interval.

    If every story changed alike, most often not at all, a t interval would have no width and claim certainty. It then
    bounds the share of stories that could differ although none was seen to (Clopper and Pearson, 1934), and lets
    those take the most extreme values.
    """

    terms: Sequence[Term]
    """Empty if no item could be paired."""

    @cached_property
    def value(self) -> float | None:
        return sum(float(term.means.mean()) for term in self.terms) if self.terms else None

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
        if not self.error_and_df:
            unseen = 1 - ((1 - confidence) / 2) ** (1 / self._fewest)
            return self.value - unseen * (self._reach + self.value), self.value + unseen * (self._reach - self.value)
        error, df = self.error_and_df
        half = float(stdtrit(df, (1 + confidence) / 2)) * error
        limit = self._reach if all(term.bounded for term in self.terms) else float("inf")
        return max(self.value - half, -limit), min(self.value + half, limit)

    def p_beyond(self, bound: float, side: int) -> float | None:
        """The one-sided p-value for the effect being above (`side` 1) or below (-1) a bound."""
        if self.value is None or not self._is_defined:
            return None
        distance = side * (self.value - bound)
        if self.error_and_df:
            return float(stdtr(self.error_and_df[1], -distance / self.error_and_df[0]))
        if distance <= 0:
            return 1.0
        return float(max(1 - distance / max(self._reach + side * self.value, distance), 0.0) ** self._fewest)

    def p_value(self) -> float | None:
        sides = self.p_beyond(0, 1), self.p_beyond(0, -1)
        return None if sides[0] is None or sides[1] is None else min(1.0, 2 * sides[0], 2 * sides[1])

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

    @property
    def _fewest(self) -> int:
        assert self.spread
        return int(self.spread.sizes.min())

    @property
    def _reach(self) -> float:
        return sum(term.reach for term in self.terms)


def weighted(*parts: tuple[float, Effect]) -> Effect:
    """A sum of effects. It is undefined if one of them is."""
    terms = [term.times(weight) for weight, effect in parts for term in effect.terms]
    return Effect(terms if all(effect.terms for _, effect in parts) else [])


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjustment. A test that could not be made is not one of the family."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = highest = min(1.0, max(highest, (len(ranked) - rank) * p))
    return adjusted
