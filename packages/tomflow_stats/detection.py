"""Matched true- and false-belief items as signal detection: telling the two apart, and leaning to one answer."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from tomflow_stats.effects import Effect, weighted
from tomflow_stats.terms import mean_term


@dataclass(frozen=True)
class Measure:
    effect: Effect
    unseen: float
    """The variance of the half answer that is added to each count. Without it, answers all alike would seem certain."""

    def minus(self, other: "Measure") -> "Measure":
        return Measure(weighted((1, self.effect), (-1, other.effect)), self.unseen + other.unseen)

    def estimate(self, confidence: float) -> tuple[float | None, float | None, float | None]:
        if (value := self.effect.value) is None or self.effect.n_clusters < 2:
            return value, None, None
        error, df = self.effect.error_and_df or (0.0, self.effect.n_clusters - 1)
        half = float(stdtrit(df, (1 + confidence) / 2)) * (error**2 + self.unseen) ** 0.5
        return value, value - half, value + half


def detection(answers: np.ndarray, clusters: np.ndarray, seeds: list[str]) -> tuple[Measure, Measure]:
    """d' and the criterion, with Hautus's (1995) correction and the delta method.

    `answers` is (seeds, pairs, 2, 2): for the false-belief item and then the true-belief one, the share of answers that
    are the former's gold and then the latter's. A positive criterion leans to the latter, which is reality.
    """
    n_pairs = answers.shape[1]
    totals = answers.sum(axis=(1, 3))[:, None] + 1
    rates = (answers[..., 0].sum(axis=1)[:, None] + 0.5) / totals
    scores = ndtri(rates)
    slopes = np.sqrt(2 * np.pi) * np.exp(scores**2 / 2) / totals
    pulls = n_pairs * slopes * (answers[..., 0] - rates * answers.sum(axis=3))
    values, unseen = scores + pulls - pulls.mean(axis=1, keepdims=True), 0.5 * slopes**2

    def measure(weights: np.ndarray) -> Measure:
        variance = float((unseen @ weights**2).mean()) / len(seeds)
        return Measure(Effect([mean_term(values @ weights, clusters, seeds)]), variance)

    return measure(np.array([1, -1])), measure(np.array([-0.5, -0.5]))
