"""Macro-F1, which is no mean over items, with an interval that is clustered by story."""

import numpy as np
from numpy.typing import ArrayLike

from tomflow_stats.intervals import Estimate, korn_graubard
from tomflow_stats.terms import Term


def macro_f1(
    tasks: ArrayLike,
    gold: ArrayLike,
    chosen: ArrayLike,
    clusters: ArrayLike,
    confidence: float,
    n_items: int | None = None,
) -> Estimate:
    """The mean over tasks of the mean F1 of each task's classes. Classes are numbers, and -1 is no answer.

    A class counts if it is ever the gold or chosen. The variance is the jackknife's, leaving out a story at a time.
    `n_items` is needed where an item has several answers.
    """
    term, sizes = f1_term(tasks, gold, chosen, clusters), np.unique(np.asarray(clusters), return_counts=True)[1]
    value, n_items, n_clusters = float(term.means[0]), n_items or term.n_items, len(sizes)
    if n_clusters < 2:
        return Estimate(value, None, None, n_items, n_clusters)
    variance = np.sum(term.errors**2) * n_clusters / (n_clusters - 1)
    size = min(value * (1 - value) / variance, n_items) if variance > 1e-18 else term.n_items**2 / np.sum(sizes**2)
    return korn_graubard(value, float(size), n_items, n_clusters, confidence)


def f1_term(tasks: ArrayLike, gold: ArrayLike, chosen: ArrayLike, clusters: ArrayLike) -> Term:
    golds, choices = np.asarray(gold), np.asarray(chosen)
    names, task = np.unique(np.asarray(tasks), return_inverse=True)
    stories, story = np.unique(np.asarray(clusters), return_inverse=True)
    hits, mentions = np.zeros((2, len(stories), len(names), max(golds.max(), choices.max()) + 1))
    np.add.at(hits, (story, task, golds), golds == choices)
    np.add.at(mentions, (story, task, golds), 1)
    np.add.at(mentions, (story, task, choices), choices >= 0)
    without = _f1(hits.sum(axis=0) - hits, mentions.sum(axis=0) - mentions)
    errors = (without.mean() - without) * (len(stories) - 1) / len(stories)
    return Term(_f1(hits.sum(axis=0), mentions.sum(axis=0))[None], errors[None], stories, ("",), len(golds))


def _f1(hits: np.ndarray, mentions: np.ndarray) -> np.ndarray:
    classes = np.ma.masked_array(2 * hits, mentions == 0) / np.maximum(mentions, 1)
    return np.asarray(classes.mean(axis=-1).mean(axis=-1))
