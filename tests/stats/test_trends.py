from collections import Counter

import numpy as np
import pytest
from scipy.stats import ttest_ind

from tomflow_stats.trends import trend


def rewards(rng, chances):
    """The mean of each step's 8 replies to one problem, which may be easy or hard."""
    return 4 * rng.binomial(8, rng.beta(4 * chances, 4 * (1 - chances))) / 8 - 1


def verdicts(chances):
    rng = np.random.default_rng(0)
    return Counter(trend(rewards(rng, chances), 0.95).verdict for _ in range(1000))


@pytest.mark.parametrize(("steps", "chance"), [(12, 0.5), (16, 0.9), (40, 0.05), (200, 0.7)])
def test_a_flat_noisy_reward_is_seldom_said_to_move(steps, chance):
    found = verdicts(np.full(steps, chance))
    assert max(found["rose"], found["fell"]) <= 35  # 25 are expected, give or take 5.


def test_a_reward_that_moves_is_found_to():
    assert verdicts(np.linspace(0.4, 0.95, 60))["rose"] > 950
    assert verdicts(np.linspace(0.95, 0.4, 60))["fell"] > 950


def test_the_interval_is_welchs_on_the_outer_quarters():
    curve = rewards(np.random.default_rng(1), np.linspace(0.4, 0.9, 43))
    found = trend(curve, 0.9)
    expected = ttest_ind(curve[-10:], curve[:10], equal_var=False).confidence_interval(0.9)
    assert (found.ci_low, found.ci_high) == pytest.approx(expected)
    assert found.change == pytest.approx(curve[-10:].mean() - curve[:10].mean())


@pytest.mark.parametrize(
    ("curve", "verdict"),
    [
        ([3], "unclear"),
        ([-1] * 5 + [3] * 6, "unclear"),
        ([0.1] * 40, "unclear"),
        ([2, 2, 2, -1, 3, 0, 3, -1, 1, 2.5, 2.5, 2.5], "unclear"),
        ([-1] * 20 + [3] * 20, "rose"),
    ],
)
def test_short_and_level_curves(curve, verdict):
    assert trend(curve, 0.95).verdict == verdict
