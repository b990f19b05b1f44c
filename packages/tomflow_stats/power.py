"""The smallest effect that a test could detect, and the test that would detect a given one.

Both follow the test that `Effect` makes, and take the variances that were seen for the true ones. With three seeds,
that of the seeds is a rough guess.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import nctdtrinc, ndtri, stdtrit

from tomflow_stats.effects import Effect
from tomflow_stats.terms import Replication, Spread, Term
from tomflow_stats.unseen import Unseen, sign_test

_MOST = 10**9
_HALVINGS = 20


@dataclass(frozen=True)
class _Test:
    """How the stories of one test change. A true effect is taken to be made of changes of the size that was seen."""

    n_stories: int
    changed: float
    step: float
    largest: float
    reach: float
    part: float
    """Of the effect."""


class _Design:
    def __init__(self, effect: Effect, confidence: float, power: float) -> None:
        total = sum(term.reach for term in effect.terms)
        self._tests = [_test(term, term.reach / total) for term in effect.terms if term.unchanged]
        self._level, self._bad_luck = (confidence, power), float(ndtri(power))

    def by_t_alone(self, variance: float, df: float) -> float:
        return _multiple(float(f"{df:.4g}"), *self._level) * math.sqrt(variance) if variance else 0.0

    def finds(self, size: float, variance: float, df: float, factor: float = 1) -> bool:
        """With `factor` times the stories. A rare change has a variance of its own, however little was seen."""
        least = sum(
            size * each.part * max(each.step - size * each.part, 0) / (each.n_stories * factor) for each in self._tests
        )
        variance = max(variance, least)
        # Changes come whole, so half of one is allowed for, as in a correction for continuity.
        half = max((each.step / (2 * each.n_stories * factor) for each in self._tests), default=0)
        unlucky = size - self._bad_luck * math.sqrt(variance) - half
        return size >= self.by_t_alone(variance, df) and all(
            unlucky >= _unseen(each, unlucky * each.part, factor).distance((1 - self._level[0]) / 2)
            for each in self._tests
        )


def detectable(effect: Effect, confidence: float, power: float) -> float | None:
    """None if the scores show no spread."""
    if not (effect.spread and effect.error_and_df):
        return None
    design, noise = _Design(effect, confidence, power), effect.spread.variance_and_df()
    low = high = design.by_t_alone(*noise)
    while not design.finds(high, *noise):
        low, high = high, 1.5 * high
    for _ in range(_HALVINGS if low < high else 0):
        middle = (low + high) / 2
        low, high = (low, middle) if design.finds(middle, *noise) else (middle, high)
    return high


def needed(effect: Effect, target: float, confidence: float, power: float) -> tuple[int | None, int | None]:
    """The items, in stories like the present ones, and the seeds that together detect `target`.

    Seeds are added only if the present test falls short, and until they take up no more than half of the variance
    that the target allows. One seed says nothing about how many are needed.
    """
    if not (spread := effect.spread) or not effect.error_and_df:
        return None, None
    seeds: int | None = effect.n_seeds
    design = _Design(effect, confidence, power)
    present, enough = int(spread.sizes.min()), design.finds(target, *spread.variance_and_df())
    if spread.replications and not enough:
        variance = spread.replications[0].own * effect.n_seeds
        seeds = fewest(
            lambda n: _multiple(n - 1, confidence, power) * math.sqrt(2 * variance / n) <= target, effect.n_seeds, _MOST
        )
    if not (count := seeds):
        return None, None
    stories = fewest(
        lambda n: design.finds(target, *_resized(spread, n / present, count).variance_and_df(), n / present),
        2,
        present if enough else _MOST,
    )
    return stories and -(-stories * effect.n_items // present), seeds if spread.replications else None


def _test(term: Term, part: float) -> _Test:
    sizes = np.abs(term.changes)
    step = float(sizes @ sizes / sizes.sum()) if sizes.any() else term.reach
    return _Test(len(term.stories), 1 - term.unchanged, step, float(sizes.max()), term.reach, part)


def _unseen(test: _Test, size: float, factor: float) -> Unseen:
    """If an effect of this size were seen."""
    # Some changes fall on the same story.
    stories, net = test.n_stories * factor, -math.expm1(-max(size, 0) / test.step)
    changed = max(test.changed, net)
    away = round(stories * (changed - net) / 2)
    return Unseen(stories, 1 - changed, size, test.reach, test.largest, sign_test(round(stories * net) + away, away))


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


def fewest(suffices: Callable[[int], bool], least: int, most: int) -> int | None:
    low, high = least - 1, least
    while not suffices(high):
        if high == most:
            return None
        low, high = high, min(4 * high, most)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high
