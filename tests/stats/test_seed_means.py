import numpy as np
import polars as pl
import pytest
from scipy import stats

from tomflow_stats.intervals import balanced_score, mean_score
from tomflow_stats.pairing import Scores, scores_by
from tomflow_stats.seed_means import mean_over_seeds


def scores_of(values, clusters, **more):
    items = np.arange(values.shape[1])
    return Scores(tuple(map(str, range(len(values)))), items, items, clusters, values, **more)


def answers(random, stories, seeds, mean, seed_spread):
    """Right or wrong. Stories of 2 to 5 items differ in difficulty, and seeds in skill. As checkpoints of one
    model do, the seeds mostly find the same items hard."""
    clusters = np.arange(stories).repeat(random.integers(2, 6, stories))
    chances = mean + random.uniform(-1, 1, (seeds, 1)) * seed_spread + random.uniform(-0.1, 0.1, stories)[clusters]
    luck = np.where(random.random(chances.shape) < 0.8, random.random(len(clusters)), random.random(chances.shape))
    return (luck < chances).astype(float), clusters


@pytest.mark.parametrize("mean", [0.6, 2.0])
def test_seeds_that_answer_alike_have_the_interval_of_one(mean):
    (values,), clusters = answers(np.random.default_rng(0), 30, 1, mean, 0)
    found = mean_over_seeds(scores_of(np.tile(values, (3, 1)), clusters), 0.9)
    assert vars(found) == pytest.approx(vars(mean_score(values, clusters, 0.9)))


def test_tasks_weigh_alike():
    (values,), clusters = answers(np.random.default_rng(0), 90, 1, 0.6, 0)
    tasks = clusters < 25
    found = mean_over_seeds(scores_of(np.tile(values, (3, 1)), clusters, tasks=tasks), 0.95)
    alone = balanced_score(values, tasks, clusters, 0.95)
    assert found.value == pytest.approx((values[tasks].mean() + values[~tasks].mean()) / 2)
    assert (found.ci_low, found.ci_high) == pytest.approx((alone.ci_low, alone.ci_high), abs=0.005)


def test_with_very_many_stories_it_is_the_t_interval_of_the_seeds():
    values, clusters = answers(np.random.default_rng(0), 20_000, 8, 0.5, 0.06)
    found, means = mean_over_seeds(scores_of(values, clusters), 0.95), values.mean(axis=1)
    expected = stats.t.interval(0.95, 7, means.mean(), stats.sem(means))
    assert (found.ci_low, found.ci_high) == pytest.approx(expected, abs=0.002)


def test_an_item_that_one_seed_has_no_score_for_is_left_out():
    rows = [(seed, n, n, None if (seed, n) == (1, 0) else float(n < 3)) for seed in (0, 1) for n in range(5)]
    table = pl.DataFrame(rows, schema=["seed", "cluster", "item_id", "score"], orient="row").with_columns(all=0)
    found = mean_over_seeds(scores_by(table, "all")[0,], 0.95)
    assert (found.value, found.n_items) == (0.5, 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stories", "seeds", "mean", "seed_spread"),
    [(30, 3, 0.5, 0), (30, 5, 0.6, 0.2), (200, 5, 0.5, 0.15), (20, 5, 0.85, 0.05)],
)
def test_it_covers_the_mean_of_all_seeds_and_stories(stories, seeds, mean, seed_spread):
    random = np.random.default_rng(0)
    draws = [answers(random, stories, seeds, mean, seed_spread) for _ in range(1000)]
    found = [mean_over_seeds(scores_of(*each), 0.95) for each in draws]
    covered = np.mean([each.ci_low <= mean <= each.ci_high for each in found])
    assert 0.92 <= covered <= 0.995
