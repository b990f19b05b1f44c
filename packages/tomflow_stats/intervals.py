"""The interval of a mean score, clustered by story."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from tomflow_stats.stories import numbered


@dataclass(frozen=True)
class Estimate:
    value: float | None
    ci_low: float | None
    ci_high: float | None
    n_items: int
    n_clusters: int


def mean_score(scores: ArrayLike, clusters: ArrayLike, confidence: float, inflation: float = 1) -> Estimate:
    """The mean of scores from 0 to 1, with the interval of Korn and Graubard (1998).

    That is Clopper and Pearson's, at the number of independent 0/1 items whose mean would have the cluster-robust
    variance. Unlike a t interval, it stays within 0 and 1 and has a width when all scores are equal. Wilson's is
    narrower, but covers too seldom when a few stories hold all the errors. `inflation` multiplies the variance.
    """
    values = np.asarray(scores, dtype=float)
    n_items, n_clusters = len(values), len(numbered(clusters)[0])
    mean = float(values.mean()) if n_items else None
    if mean is None or n_clusters < 2:
        return Estimate(mean, None, None, n_items, n_clusters)
    return korn_graubard(mean, effective_size(values, clusters) / inflation, n_items, n_clusters, confidence)


def effective_size(values: np.ndarray, clusters: ArrayLike) -> float:
    """How many independent 0/1 items the scores of two or more stories are worth."""
    _, story, sizes = numbered(clusters)
    n_items, n_clusters, mean = len(values), len(sizes), float(values.mean())
    if np.ptp(values) == 0:
        # Nothing shows how alike the questions of a story are, so each story counts as one item.
        return n_items**2 / float(np.sum(sizes**2))
    clustered = np.sum(np.bincount(story, values - mean) ** 2) * n_clusters / (n_clusters - 1) / n_items**2
    # Clustering may widen the interval but not narrow it, and no more items count than there are.
    return float(min(mean * (1 - mean) / max(clustered, values.var(ddof=1) / n_items), n_items))


def balanced_score(scores: ArrayLike, levels: ArrayLike, clusters: ArrayLike, confidence: float) -> Estimate:
    """As `mean_score`, for the mean over levels of each level's mean."""
    values = np.asarray(scores, dtype=float)
    _, level, counts = np.unique(np.asarray(levels), return_inverse=True, return_counts=True)
    names, story = np.unique(np.asarray(clusters), return_inverse=True)
    n_items, n_clusters = len(values), len(names)
    means, weights = np.bincount(level, values) / counts, 1 / (len(counts) * counts[level])
    mean = float(means.mean())
    # A level's spread over stories shows only if it has several.
    stories = np.array([len(set(story[level == number])) for number in range(len(counts))])
    if stories.min() < 2:
        return Estimate(mean, None, None, n_items, n_clusters)
    errors = weights * (values - means[level]) * np.sqrt(stories / (stories - 1))[level]
    variance = float(np.sum(np.bincount(story, errors) ** 2))
    if variance < 1e-18:
        size = 1 / float(np.sum(np.bincount(story, weights) ** 2))
    else:
        size = min(mean * (1 - mean) / variance, 1 / np.sum(weights**2))
    return korn_graubard(mean, float(size), n_items, n_clusters, confidence)


def korn_graubard(mean: float, size: float, n_items: int, n_clusters: int, confidence: float) -> Estimate:
    """`size` is the number of independent 0/1 items that the estimate is worth."""
    tail = (1 - confidence) / 2
    size *= (_quantile(n_items - 1, tail) / _quantile(n_clusters - 1, tail)) ** 2
    right, wrong = mean * size, (1 - mean) * size
    low = float(betaincinv(right, wrong + 1, tail)) if right else 0.0
    high = float(betaincinv(right + 1, wrong, 1 - tail)) if wrong else 1.0
    return Estimate(mean, low, high, n_items, n_clusters)


@cache
def _quantile(df: int, tail: float) -> float:
    return float(stdtrit(df, tail))
