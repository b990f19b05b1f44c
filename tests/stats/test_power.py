import math

import numpy as np
import pytest
from statsmodels.stats.power import TTestPower

from simulation import effect_of, gains
from tomflow_stats.power import detectable, needed


def test_one_seed_and_independent_items_give_the_power_of_the_t_test():
    differences = np.random.default_rng(0).normal(0, 0.3, 14)
    effect, deviation, test = effect_of([differences], range(14)), differences.std(ddof=1), TTestPower()
    assert detectable(effect, 0.95, 0.8) == pytest.approx(deviation * test.solve_power(None, 14, 0.05, 0.8), rel=1e-3)
    for target in (0.05, 0.3):
        assert needed(effect, target, 0.95, 0.8) == (
            math.ceil(test.solve_power(target / deviation, None, 0.05, 0.8)),
            None,
        )


@pytest.mark.parametrize(("seed_spread", "more_seeds"), [(0, False), (0.06, True)])
def test_a_study_of_the_advised_size_finds_the_effect_four_times_in_five(seed_spread, more_seeds):
    """The first study is large, so that the variances which it sees are near the true ones."""
    random = np.random.default_rng(1)
    table, clusters = gains(random, 4000, 0.06, 0)
    table += seed_spread * np.array([[-1], [0], [1]])
    items, seeds = needed(effect_of(table, clusters), 0.06, 0.95, 0.8)
    assert (seeds > 3) == more_seeds
    found = [effect_of(*gains(random, items // 4, 0.06, seed_spread, seeds)).p_value() < 0.05 for _ in range(500)]
    assert 0.72 <= np.mean(found) <= 0.88


def test_scores_without_spread_say_nothing_of_power():
    effect = effect_of(np.zeros((3, 7)), range(7))
    assert (detectable(effect, 0.95, 0.8), needed(effect, 0.05, 0.95, 0.8)) == (None, (None, None))


def rare_gains(random, stories, questions, gain):
    """Single answers turn right, and none turns wrong."""
    return effect_of(random.random((1, stories * questions)) < gain, np.arange(stories).repeat(questions))


@pytest.mark.parametrize(
    ("stories", "questions", "seen"), [(30, 6, 0.02), (40, 4, 0.02), (60, 2, 0.03), (200, 1, 0.01)]
)
def test_where_few_stories_change_what_is_called_detectable_is_detected(stories, questions, seen):
    random = np.random.default_rng(0)
    promised = [detectable(rare_gains(random, stories, questions, seen), 0.95, 0.8) for _ in range(50)]
    size = np.median([each for each in promised if each])
    found = np.mean([rare_gains(random, stories, questions, size).p_value() < 0.05 for _ in range(500)])
    assert 0.75 <= found <= 0.97


@pytest.mark.parametrize(("stories", "questions", "power"), [(30, 6, 0.55), (40, 4, 0.7)])
def test_a_gain_of_6_points_in_few_stories_is_mostly_found(stories, questions, power):
    """Guarding against stories that reverse wholly would find it in 15% and 29% of studies."""
    random = np.random.default_rng(0)
    assert np.mean([rare_gains(random, stories, questions, 0.06).p_value() < 0.05 for _ in range(500)]) >= power
