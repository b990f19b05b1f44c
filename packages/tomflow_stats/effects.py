"""Paired effects, with intervals that cover the sampling of stories and of seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit


@dataclass(frozen=True)
class Effect:
    effect: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float | None
    n_items: int
    n_clusters: int
    n_seeds: int


def paired_effect(differences: ArrayLike, clusters: ArrayLike, confidence: float) -> Effect:
    """The mean of a (seeds, items) table of differences between scores from 0 to 1.

    Seeds and stories are crossed random effects. The seeds' variance component is cut off at zero, and the degrees
    of freedom are Satterthwaite's (1946). With one seed this is the cluster-robust t interval, over stories alone.
    """
    table = np.asarray(differences, dtype=float)
    _, story, sizes = np.unique(np.asarray(clusters), return_inverse=True, return_counts=True)
    (n_seeds, n_items), n_clusters = table.shape, len(sizes)
    counts = (n_items, n_clusters, n_seeds)
    mean = float(table.mean()) if n_items else None
    if mean is None or n_clusters < 2:
        return Effect(mean, None, None, None, *counts)

    seed_means = table.mean(axis=1)
    # Each story's share of a seed's error, on the scale of a story mean. This is what allows unequal stories.
    errors = np.stack([np.bincount(story, row - row.mean()) for row in table]) * n_clusters / n_items
    terms = [(n_seeds * errors.mean(axis=0).var(ddof=1), n_clusters - 1)]
    if n_seeds > 1:
        residual_df = (n_seeds - 1) * (n_clusters - 1)
        residual = np.sum((errors - errors.mean(axis=0)) ** 2) / residual_df
        if (between_seeds := n_clusters * seed_means.var(ddof=1)) > residual:
            terms += [(between_seeds, n_seeds - 1), (-residual, residual_df)]
    total = float(sum(square for square, _ in terms))
    if total < 1e-20:
        return Effect(mean, *_without_spread(mean, n_clusters, confidence), *counts)

    df = max(total**2 / sum(square**2 / df for square, df in terms), min(df for _, df in terms))
    error = np.sqrt(total / (n_seeds * n_clusters))
    half = float(stdtrit(df, (1 + confidence) / 2) * error)
    p_value = float(2 * stdtr(df, -abs(mean) / error))
    return Effect(mean, max(mean - half, -1.0), min(mean + half, 1.0), p_value, *counts)


def _without_spread(mean: float, n_clusters: int, confidence: float) -> tuple[float, float, float]:
    """Every story changed alike, most often not at all. A t interval would have no width and claim certainty.

    Instead, bound the share of stories that could differ although none was seen (Clopper and Pearson, 1934), and let
    those take the most extreme values. The p-value is the level at which that interval reaches zero.
    """
    unseen = 1 - ((1 - confidence) / 2) ** (1 / n_clusters)
    p_value = min(1.0, 2 * (1 + abs(mean)) ** -n_clusters)
    return mean - unseen * (1 + mean), mean + unseen * (1 - mean), p_value


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjustment. A test that could not be made is not one of the family."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = highest = min(1.0, max(highest, (len(ranked) - rank) * p))
    return adjusted
