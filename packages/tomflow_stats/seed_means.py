"""A condition's score, averaged over its seeds, with an interval that counts both stories and seeds."""

import numpy as np
from scipy.special import stdtrit

from tomflow_stats.effects import Effect
from tomflow_stats.intervals import Estimate, effective_size, korn_graubard
from tomflow_stats.pairing import Scores


def mean_over_seeds(scores: Scores, confidence: float, *, is_difference: bool = False) -> Estimate:
    """On the items that every seed has a score for.

    The variance and its degrees of freedom are an effect's, with seeds and stories as crossed random effects. The
    interval is a score's, Korn and Graubard's, so it stays within 0 and 1. If the seeds differ no more than their
    items' noise explains, it is that of `mean_score` on each item's mean.
    """
    n_items, n_clusters = len(scores.items), len(np.unique(scores.clusters[scores.known]))
    if not n_clusters:
        return Estimate(None, None, None, n_items, 0)
    effect = Effect(scores.terms(scores.items))
    if effect.value is None or effect.spread is None or n_clusters < 2:
        return Estimate(effect.value, None, None, n_items, n_clusters)
    if is_difference:
        low, high = effect.interval(confidence)
        return Estimate(effect.value, low, high, n_items, n_clusters)
    mean = min(max(effect.value, 0.0), 1.0)
    (variance, df), of_one_item = effect.spread.variance_and_df(), mean * (1 - mean)
    of_seeds = sum(each.own for each in effect.spread.replications)
    if scores.tasks is None and scores.f1 is None and scores.rated is None:
        size = effective_size(scores.values.mean(axis=0), scores.clusters)
    elif of_one_item and variance - of_seeds > 1e-18:
        size = min(of_one_item / (variance - of_seeds), n_items)
    else:
        size = n_clusters
    if of_one_item and of_seeds > 1e-18:
        tail = (1 - confidence) / 2
        size = 1 / (1 / size + of_seeds / of_one_item)
        size *= float(stdtrit(n_clusters - 1, tail) / stdtrit(min(df, n_clusters - 1), tail)) ** 2
    return korn_graubard(mean, size, n_items, n_clusters, confidence)
