"""A judge's scores, corrected by people's on a random sample of the stories.

This is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic, 2023), for a sample that is a
part of the whole: people's mean, plus the weight times how far the judge's mean on all items is from its mean on the
sample. It estimates what people would give, whatever the judge is like.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tomflow_stats.effects import Effect
from tomflow_stats.intervals import Estimate, effective_size, korn_graubard, mean_score
from tomflow_stats.terms import Term, mean_term

_UNSEEN_ERRORS = 1.0
"""A small sample may hold none of a judge's errors. So the judge is taken to get so many more of the sample's stories
wholly wrong, both in choosing the weight and in the variance."""


@dataclass(frozen=True)
class Judged:
    """One condition's (seeds, items) tables."""

    by_judge: np.ndarray
    by_people: np.ndarray
    """NaN outside the sample."""
    seeds: Sequence[str]


def corrected_terms(sides: Sequence[Judged], clusters: np.ndarray) -> list[list[Term]]:
    """For one condition, or for two with the same sample. The weight is then the one that suits their difference.

    A side's first term is of the sampled stories, and holds the estimate. A second only adds the error of the other
    stories, so that each has its own degrees of freedom.
    """
    scored = ~np.isnan(sides[0].by_people[0])
    sampled = np.isin(clusters, clusters[scored])
    # One story beyond the sample would show no spread.
    kept = sampled | (len(np.unique(clusters[~sampled])) > 1)
    people = [mean_term(side.by_people[:, scored], clusters[scored], side.seeds) for side in sides]
    sample, whole = (
        [mean_term(side.by_judge[:, part], clusters[part], side.seeds) for side in sides] for part in (scored, kept)
    )
    unscored, unseen = 1 - float(scored[kept].mean()), _UNSEEN_ERRORS / len(people[0].stories) ** 2
    weight, held_out = _weights(_errors(people), _errors(sample), unscored * unseen)
    inside, found = np.isin(whole[0].stories, people[0].stories), []
    for theirs, part, every in zip(people, sample, whole, strict=True):
        first = replace(
            theirs,
            means=np.clip(theirs.means + weight * (every.means - part.means), 0, 1),
            errors=theirs.errors + held_out * (every.errors[:, inside] - part.errors),
            n_items=every.n_items,
            sampled=True,
            unseen_variance=unseen * (unscored * weight) ** 2,
        )
        rest = Term(0 * every.means, weight * every.errors[:, ~inside], every.stories[~inside], every.replicates, 0)
        found.append([first] if inside.all() else [first, replace(rest, reach=0.0)])
    return found


def corrected_score(by_judge: np.ndarray, by_people: np.ndarray, clusters: np.ndarray, confidence: float) -> Estimate:
    """For one checkpoint's items. The interval is that of people's own score, with the items that the judge adds."""
    scored = ~np.isnan(by_people)
    alone = mean_score(by_people[scored], clusters[scored], confidence)
    if alone.ci_low is None:
        return alone
    corrected = Effect(*corrected_terms([Judged(by_judge[None], by_people[None], [""])], clusters))
    before = Effect([mean_term(by_people[None, scored], clusters[scored], [""])]).error_and_df
    gain = (before[0] / corrected.error_and_df[0]) ** 2 if before and corrected.error_and_df else 1.0
    size = min(gain * effective_size(by_people[scored], clusters[scored]), corrected.n_items)
    found = korn_graubard(corrected.value or 0.0, size, alone.n_items, alone.n_clusters, confidence)
    return replace(found, n_items=corrected.n_items, n_clusters=corrected.n_clusters)


def _errors(sides: Sequence[Term]) -> np.ndarray:
    """Each story's, over the seeds: of the one side, or of the difference."""
    return np.asarray((sides[0].minus(sides[1]) if sides[1:] else sides[0]).errors.mean(axis=0))


def _weights(people: np.ndarray, judge: np.ndarray, ridge: float) -> tuple[float, np.ndarray]:
    """The weight from 0 to 1 that gives the least variance, and the same without each story in turn.

    A story's error is measured under a weight that it had no part in, or the judge would look better than it is.
    """

    def slope(products: np.ndarray, squares: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip(products / np.maximum(squares + ridge, 1e-18), 0, 1))

    products, squares = people * judge, judge**2
    return float(slope(products.sum(), squares.sum())), slope(products.sum() - products, squares.sum() - squares)
