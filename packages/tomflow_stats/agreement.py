"""How far two scorers of the same answers agree, on the scale 0, 1, 2 or the scale 0, 1."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import stdtrit

LENGTHS = ("short", "medium", "long")
COLUMNS = {
    **dict.fromkeys(["kappa", "ci_low", "ci_high"], pl.Float64),
    **dict.fromkeys(["n_answers", *(f"n_{first}{second}" for first in "012" for second in "012")], pl.Int64),
    **{f"bias_{length}{part}": pl.Float64 for length in LENGTHS for part in ("", "_ci_low", "_ci_high")},
}
_DRAWS = 10_000


def agreement(first: ArrayLike, second: ArrayLike, confidence: float, top_score: int = 2) -> dict[str, float | None]:
    """Cohen's (1968) kappa with quadratic weights, and the counts `n_XY` of `first` giving X where `second` gives Y.

    With two scores, that is his plain kappa.

    The interval is a Bayesian bootstrap's over answers, with one answer's worth of prior spread over the table. So it
    has a width also when the two always agree.
    """
    counts = np.zeros((3, 3), dtype=int)
    np.add.at(counts, (np.asarray(first, dtype=int), np.asarray(second, dtype=int)), 1)
    cells: dict[str, float | None] = {f"n_{x}{y}": int(counts[x, y]) for x in range(3) for y in range(3)}
    cells["n_answers"] = int(counts.sum())
    if counts.sum() == counts.diagonal().max():  # Both gave one score throughout, or there is nothing.
        return cells
    value = float(_kappa(counts / counts.sum()))
    used = counts[: top_score + 1, : top_score + 1]
    draws = np.random.default_rng(0).dirichlet(used.ravel() + 1 / used.size, _DRAWS).reshape(-1, *used.shape)
    low, high = np.quantile(_kappa(draws), [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    return cells | {"kappa": value, "ci_low": min(low, value), "ci_high": max(high, value)}


def bias_by_length(
    differences: ArrayLike, words: ArrayLike, confidence: float, top_score: float = np.inf
) -> dict[str, float | None]:
    """The mean of one scorer's score minus the other's, with its t interval, in each third of the answers by length.

    No bias can exceed `top_score`, so the interval ends there.
    """
    gaps, lengths = np.asarray(differences, dtype=float), np.asarray(words)
    found: dict[str, float | None] = {}
    if len(gaps):
        thirds = np.searchsorted(np.quantile(lengths, [1 / 3, 2 / 3]), lengths)
        for number, length in enumerate(LENGTHS):
            if len(part := gaps[thirds == number]):
                found[f"bias_{length}"] = mean = float(part.mean())
            if len(set(part)) > 1:
                half = float(stdtrit(len(part) - 1, (1 + confidence) / 2) * part.std(ddof=1) / np.sqrt(len(part)))
                found[f"bias_{length}_ci_low"] = max(mean - half, -float(top_score))
                found[f"bias_{length}_ci_high"] = min(mean + half, float(top_score))
    return found


def _kappa(shares: np.ndarray) -> np.ndarray:
    by_chance = shares.sum(axis=-1, keepdims=True) * shares.sum(axis=-2, keepdims=True)
    costs = np.subtract.outer(np.arange(shares.shape[-1]), np.arange(shares.shape[-1])) ** 2
    return np.asarray(1 - (costs * shares).sum(axis=(-2, -1)) / (costs * by_chance).sum(axis=(-2, -1)))
