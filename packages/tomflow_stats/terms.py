"""The parts of which every contrast is a sum, and the variance of such a sum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tomflow_core.errors import TomflowError
from tomflow_stats.stories import numbered


@dataclass(frozen=True)
class Term:
    """An estimate from one test, repeated by seeds or by participants."""

    means: np.ndarray
    """One for each replicate."""
    errors: np.ndarray
    """(replicates, stories): how far each story pulls each of `means`."""
    stories: np.ndarray
    """Their codes, sorted."""
    replicates: tuple[str, ...]
    n_items: int
    source: str = ""
    """Within one source, an equal code is the same story."""
    people: bool = False
    reach: float = 1.0
    """The largest that it could be, either way."""
    bounded: bool = True
    """False if `reach` is only the range of the scores that were seen."""
    totals: np.ndarray | None = None
    """(replicates, stories): each story's sum, for a term that is a mean."""
    sizes: np.ndarray | None = None
    """The items of each story, likewise."""
    sampled: bool = False
    """Its stories are people's sample of a test, and weigh more than that test's others."""
    unseen_variance: float = 0.0
    """Allowed for beyond `errors`: a judge may err on other stories as it did on none that people scored."""

    @cached_property
    def changes(self) -> np.ndarray:
        """Each story's mean, over the replicates. Empty for a term that is no mean."""
        return np.zeros(0) if self.totals is None else np.round(self.totals.mean(axis=0) / self.sizes, 12)

    @cached_property
    def unchanged(self) -> float:
        """The share of stories that moved in no replicate."""
        return 0.0 if self.totals is None else float(np.mean(np.all(np.abs(self.totals) < 1e-12, axis=0)))

    def times(self, weight: float) -> "Term":
        totals = None if self.totals is None else self.totals * weight
        return replace(
            self,
            means=self.means * weight,
            errors=self.errors * weight,
            reach=self.reach * abs(weight),
            totals=totals,
            unseen_variance=self.unseen_variance * weight**2,
        )

    def minus(self, other: "Term") -> "Term":
        """For two terms on the same stories."""
        replicates = shared_replicates([self, other])
        totals = None if self.totals is None or other.totals is None else self.totals - other.totals
        return replace(
            self,
            means=self.means - other.means,
            errors=self.errors - other.errors,
            replicates=replicates,
            totals=totals,
            unseen_variance=max(self.unseen_variance, other.unseen_variance),
        )


def mean_term(values: ArrayLike, clusters: ArrayLike, replicates: Sequence[str]) -> Term:
    """The mean of a (replicates, items) table. Stories may be of unequal size."""
    table = np.asarray(values, dtype=float)
    stories, story, sizes = numbered(clusters)
    means, n_items = table.mean(axis=1), table.shape[1]
    totals = np.stack([np.bincount(story, row) for row in table])
    errors = (totals - np.outer(means, sizes)) / n_items
    return Term(means, errors, stories, tuple(replicates), n_items, totals=totals, sizes=sizes)


def shared_replicates(terms: Sequence[Term]) -> tuple[str, ...]:
    """What has one seed pairs with every seed."""
    several = list(dict.fromkeys(term.replicates for term in terms if len(term.replicates) > 1))
    if len(several) > 1:
        one, other = (", ".join(names[:10]) for names in several[:2])
        raise TomflowError(f"The seeds {one} cannot be paired with the seeds {other}. Give both sides the same ones.")
    return several[0] if several else terms[0].replicates


@dataclass(frozen=True)
class Replication:
    """The variance of the mean over seeds, or over participants, and how much of it their noise explains."""

    count: int
    between: float
    residuals: np.ndarray
    """By pool of stories."""

    @property
    def own(self) -> float:
        return max(self.between - float(self.residuals.sum()), 0.0)


@dataclass(frozen=True)
class Spread:
    """Replicates and stories as crossed random effects. Tests that share no story are independent pools."""

    sizes: np.ndarray
    """How many stories each pool has."""
    variances: np.ndarray
    """What the sampling of each pool adds."""
    replications: tuple[Replication, ...]

    def variance_and_df(self) -> tuple[float, float]:
        """The replicates' variance component is cut off at zero. The degrees of freedom are Satterthwaite's (1946)."""
        parts = list(zip(self.variances.tolist(), (self.sizes - 1).tolist(), strict=True))
        for each in self.replications:
            if each.own:
                parts.append((each.between, each.count - 1))
                parts += zip((-each.residuals).tolist(), ((each.count - 1) * (self.sizes - 1)).tolist(), strict=True)
        if (total := sum(variance for variance, _ in parts)) < 1e-24:
            return 0.0, 0.0
        return total, max(total**2 / sum(variance**2 / df for variance, df in parts), min(df for _, df in parts))


def spread_of(terms: Sequence[Term]) -> Spread | None:
    """None if a test has only one story. People's totals, which have none, vary by participant alone."""
    pools = [part for pool in _pools([term for term in terms if len(term.stories)]) for part in _sample_apart(*pool)]
    sizes = np.array([len(stories) for stories, _ in pools])
    if (sizes < 2).any():
        return None
    corrections, replications = sizes / (sizes - 1), []
    averages = [np.zeros(size) for size in sizes]
    for people in {term.people for term in terms}:
        own = [term for term in terms if term.people == people]
        count, squares = len(shared_replicates(own)), np.zeros(len(pools))
        if people and count < 2:
            return None
        for number, (stories, members) in enumerate(pools):
            errors = np.zeros((count, len(stories)))
            for term in (term for term in members if term.people == people):
                places = np.searchsorted(stories, term.stories).clip(max=len(stories) - 1)
                within = stories[places] == term.stories
                errors[:, places[within]] += term.errors[:, within]
            averages[number] += (average := errors.mean(axis=0))
            squares[number] = np.sum((errors - average) ** 2)
        if count > 1:
            between = float(sum((term.means for term in own), np.zeros(count)).var(ddof=1))
            replications.append(Replication(count, between / count, corrections * squares / (count - 1) / count))
    unseen = [sum(term.unseen_variance for term in members) for _, members in pools]
    return Spread(sizes, corrections * [np.sum(average**2) for average in averages] + unseen, tuple(replications))


def _sample_apart(stories: np.ndarray, members: list[Term]) -> list[tuple[np.ndarray, list[Term]]]:
    """Another test on the same stories must not lend its many degrees of freedom to a small sample."""
    samples = [term.stories for term in members if term.sampled]
    if not samples or len(rest := np.setdiff1d(stories, np.concatenate(samples))) < 2:
        return [(stories, members)]
    return [(np.setdiff1d(stories, rest), members), (rest, [term for term in members if not term.sampled])]


def _pools(terms: Sequence[Term]) -> list[tuple[np.ndarray, list[Term]]]:
    pools: list[tuple[np.ndarray, list[Term]]] = []
    for term in terms:
        stories, members, apart = term.stories, [term], []
        for theirs, others in pools:
            if others[0].source == term.source and np.isin(term.stories, theirs).any():
                stories, members = np.union1d(stories, theirs), [*others, *members]
            else:
                apart.append((theirs, others))
        pools = [*apart, (stories, members)]
    return pools
