"""Means of unbounded measurements, and one mean as a share of another. Both stories and seeds count as sampled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from tomflow_stats.stories import numbered
from tomflow_stats.terms import mean_term, spread_of

Bounded = tuple[float | None, float | None, float | None]
"""A value, and the ends of its interval."""


@dataclass(frozen=True)
class Sample:
    """Its methods take tables of (seeds, items). With one cluster, they give no interval and no test."""

    clusters: np.ndarray
    seeds: Sequence[str]
    confidence: float

    @property
    def n_clusters(self) -> int:
        return len(numbered(self.clusters)[0])

    def mean(self, values: np.ndarray) -> Bounded:
        mean = float(values.mean())
        if not (spread := self._spread(values)):
            return mean, None, None
        half = self._quantile(spread[1]) * spread[0] ** 0.5
        return mean, mean - half, mean + half

    def p_above_zero(self, values: np.ndarray) -> float | None:
        """Twice the one-sided p-value, so that it agrees with the interval."""
        if not (spread := self._spread(values)):
            return None
        (variance, df), mean = spread, float(values.mean())
        return min(1.0, 2 * float(stdtr(df, -mean / variance**0.5))) if variance else float(mean <= 1e-12)

    def share(self, part: np.ndarray, whole: np.ndarray) -> Bounded:
        """The ratio of the means, with Fieller's (1954) interval: every r at which `part - r * whole` may average 0.

        That has no ends if the mean of `whole` may be 0.
        """
        total = float(whole.mean())
        ratio = float(part.mean()) / total + 0.0
        rest = part - ratio * whole
        spreads = [each for values in (rest, whole, rest - whole, rest + whole) if (each := self._spread(values))]
        if not spreads:
            return ratio, None, None
        (variance, df), (of_whole, _), (above, _), (below, _) = spreads
        if not variance:
            return ratio, ratio, ratio
        squared = self._quantile(df) ** 2
        curve, slope = total**2 - squared * of_whole, squared * (above - below) / 2
        if curve <= 0:
            return ratio, None, None
        root = (slope**2 + 4 * curve * squared * variance) ** 0.5
        return ratio, ratio + (slope - root) / (2 * curve), ratio + (slope + root) / (2 * curve)

    def _spread(self, values: np.ndarray) -> tuple[float, float] | None:
        spread = spread_of([mean_term(values, self.clusters, self.seeds)])
        return spread.variance_and_df() if spread else None

    def _quantile(self, df: float) -> float:
        return -float(stdtrit(df, (1 - self.confidence) / 2)) if df else 0.0
