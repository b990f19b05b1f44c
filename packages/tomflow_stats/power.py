"""The smallest effect that a test could detect, and the test that would detect a given one.

Both take the variances that were seen for the true ones. With three seeds, that of the seeds is a rough guess.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import nctdtrinc, stdtrit

from tomflow_stats.effects import Effect
from tomflow_stats.terms import Replication, Spread

_MOST = 10**9


def detectable(effect: Effect, confidence: float, power: float) -> float | None:
    """Before any correction for the number of tests. None if the scores show no spread."""
    return _detectable(effect.spread, confidence, power) if effect.spread and effect.error_and_df else None


def needed(effect: Effect, target: float, confidence: float, power: float) -> tuple[int | None, int | None]:
    """The items, in stories like the present ones, and the seeds that together detect `target`.

    Seeds are added only if the present test falls short, and until they take up no more than half of the variance
    that the target allows. One seed says nothing about how many are needed.
    """
    if not (spread := effect.spread) or not effect.error_and_df:
        return None, None
    seeds: int | None = effect.n_seeds
    present, enough = int(spread.sizes.min()), _detectable(spread, confidence, power) <= target
    if spread.replications and not enough:
        variance = spread.replications[0].own * effect.n_seeds
        seeds = _fewest(
            lambda n: _multiple(n - 1, confidence, power) * math.sqrt(2 * variance / n) <= target, effect.n_seeds, _MOST
        )
    if not (count := seeds):
        return None, None
    stories = _fewest(
        lambda n: _detectable(_resized(spread, n / present, count), confidence, power) <= target,
        2,
        present if enough else _MOST,
    )
    return stories and -(-stories * effect.n_items // present), seeds if spread.replications else None


def _detectable(spread: Spread, confidence: float, power: float) -> float:
    variance, df = spread.variance_and_df()
    return _multiple(float(f"{df:.4g}"), confidence, power) * math.sqrt(variance) if variance else 0.0


@cache
def _multiple(df: float, confidence: float, power: float) -> float:
    """How many standard errors an effect must be, by the noncentral t distribution."""
    return float(nctdtrinc(df, 1 - power, stdtrit(df, (1 + confidence) / 2)))


def _resized(spread: Spread, factor: float, seeds: int) -> Spread:
    """With `factor` times the stories."""
    if not spread.replications:
        return Spread(spread.sizes * factor, spread.variances / factor, ())
    (now,) = spread.replications
    share = now.count / seeds
    noise = np.minimum(now.residuals, spread.variances)
    residuals = now.residuals * share / factor
    then = Replication(seeds, now.own * share + float(residuals.sum()), residuals)
    return Spread(spread.sizes * factor, (spread.variances - noise + noise * share) / factor, (then,))


def _fewest(suffices: Callable[[int], bool], least: int, most: int) -> int | None:
    low, high = least - 1, least
    while not suffices(high):
        if high == most:
            return None
        low, high = high, min(4 * high, most)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high
