from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttost_paired

from simulation import effect_of, gains
from tomflow_core.errors import TomflowError
from tomflow_stats.effects import Effect, holm, weighted
from tomflow_stats.f1 import macro_f1
from tomflow_stats.pairing import n_unpaired, paired, scores_by
from tomflow_stats.tables import per_item, summarise


def test_one_seed_and_independent_items_give_the_paired_t_and_equivalence_tests():
    before, after = np.random.default_rng(0).random((2, 30))
    effect, test = effect_of([after - before], range(30)), stats.ttest_rel(after, before)
    assert (*effect.interval(0.9), effect.p_value()) == pytest.approx((*test.confidence_interval(0.9), test.pvalue))
    assert effect.p_equivalence(0.15) == pytest.approx(ttost_paired(after, before, -0.15, 0.15)[0])


def test_one_seed_and_unequal_stories_give_the_cluster_robust_interval():
    random = np.random.default_rng(0)
    clusters = np.arange(12).repeat(random.integers(1, 9, 12))
    differences = random.normal(0, 0.2, 12)[clusters] + random.normal(0, 0.1, len(clusters))
    fit = sm.OLS(differences, np.ones(len(clusters))).fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)
    effect = effect_of([differences], clusters)
    assert (*effect.interval(0.95), effect.p_value()) == pytest.approx((*fit.conf_int()[0], fit.pvalues[0]))


def test_seeds_that_differ_alike_on_every_story_give_the_t_test_over_seeds():
    means = np.array([0.1, 0.15, 0.3])
    effect, test = effect_of(means[:, None].repeat(20, axis=1), range(20)), stats.ttest_1samp(means, 0)
    assert (*effect.interval(0.95), effect.p_value()) == pytest.approx((*test.confidence_interval(), test.pvalue))


def test_the_difference_between_two_tests_is_welchs_and_between_a_test_and_itself_nothing():
    random = np.random.default_rng(0)
    one, other = random.normal(0.1, 0.1, 12), random.normal(0, 0.3, 40)
    here, there = effect_of([one], range(12), source="a"), effect_of([other], range(40), source="b")
    effect, test = weighted((1, here), (-1, there)), stats.ttest_ind(one, other, equal_var=False)
    assert (*effect.interval(0.95), effect.p_value()) == pytest.approx((*test.confidence_interval(), test.pvalue))
    assert weighted((0.5, here), (0.5, here)).interval(0.95) == pytest.approx(here.interval(0.95))


@pytest.mark.parametrize("stories", [7, 30, 200])
@pytest.mark.parametrize("seed_spread", [0, 0.05])
@pytest.mark.lengthy
def test_intervals_cover_the_truth_with_three_seeds_and_are_no_wider_than_they_need_be(stories, seed_spread):
    """The yardstick is told the true variance, and pays only for the degrees of freedom that the design has."""
    random = np.random.default_rng(0)
    effects = [effect_of(*gains(random, stories, 0.1, seed_spread)) for _ in range(2000)]
    low, high = np.array([effect.interval(0.95) for effect in effects]).T
    assert 0.91 <= np.mean((low <= 0.1) & (high >= 0.1)) <= 0.975
    total, seeds = np.var([effect.value for effect in effects]), seed_spread**2 / 3
    df = total**2 / (seeds**2 / 2 + (total - seeds) ** 2 / (stories - 1))
    assert np.median(high - low) <= 1.1 * 2 * stats.t.ppf(0.975, df) * total**0.5


@pytest.mark.parametrize("seed_spread", [0, 0.05])
def test_an_interaction_is_covered_too(seed_spread):
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        here, there = (
            effect_of(*gains(random, n, gain, seed_spread), source=str(n)) for n, gain in ((12, 0.2), (60, 0.1))
        )
        low, high = weighted((1, here), (-1, there)).interval(0.95)
        covered += low <= 0.1 <= high
    assert 0.91 <= covered / 1000 <= 0.975


@pytest.mark.parametrize(("stories", "share"), [(7, 0.1), (7, 0.2), (12, 0.1), (30, 0.05), (200, 0.01)])
@pytest.mark.parametrize("noise", [0, 0.03])
def test_intervals_cover_the_truth_when_only_a_few_stories_change(stories, share, noise):
    """As after DPO, or on a test that a model fails before and after."""
    random, clusters, covered = np.random.default_rng(0), np.arange(stories).repeat(4), 0
    for _ in range(500):
        stray = random.choice([-1, 0, 1], (3, len(clusters)), p=[noise / 2, 1 - noise, noise / 2])
        low, high = effect_of(np.where((random.random(stories) < share)[clusters], 1, stray), clusters).interval(0.95)
        covered += low <= share <= high
    assert covered / 500 >= 0.91


@pytest.mark.parametrize("stories", [20, 30, 45])
def test_intervals_cover_the_truth_when_many_small_gains_hide_a_few_whole_losses(stories):
    """The worst case for a sign test, which finds a gain here although there is none."""
    draws = np.random.default_rng(0).choice([0.25, 0, -1], (2000, 1, stories), p=[0.2, 0.75, 0.05])
    low, high = np.array([effect_of(each, range(stories)).interval(0.95) for each in draws]).T
    assert np.mean((low <= 0) & (high >= 0)) >= 0.91


@given(st.lists(st.sampled_from([0, 0, 0, 0.25, 0.25, 0.5, -0.25, 1]), min_size=2, max_size=60))
def test_an_interval_excludes_zero_exactly_if_the_test_rejects(changes):
    effect = effect_of([changes], range(len(changes)))
    low, high = effect.interval(0.95)
    assert (low > 0 or high < 0) == (effect.p_value() < 0.05)


def test_one_small_change_in_a_few_stories_shows_no_equivalence():
    differences = np.zeros((5, 12))
    differences[0, 0] = 1 / 3
    effect = effect_of(differences, range(12))
    assert effect.p_equivalence(0.05) > 0.5
    assert [
        effect.p_beyond(end, side) for end, side in zip(effect.interval(0.95), (1, -1), strict=True)
    ] == pytest.approx([0.025] * 2)


def test_right_and_wrong_answers_that_often_change_give_the_paired_t_test():
    before, after = np.random.default_rng(0).random((2, 40)) < [[0.4], [0.6]]
    effect, test = effect_of([1.0 * after - before], range(40)), stats.ttest_rel(1.0 * after, 1.0 * before)
    assert (*effect.interval(0.95), effect.p_value()) == pytest.approx((*test.confidence_interval(), test.pvalue))


def test_no_change_in_a_few_stories_is_not_certainty():
    effect = effect_of(np.zeros((3, 7)), range(7))
    bound = stats.binomtest(0, 7).proportion_ci(0.95).high
    assert (*effect.interval(0.95), effect.p_value()) == pytest.approx((-bound, bound, 1))
    assert effect.p_equivalence(0.05) == pytest.approx(stats.binomtest(0, 7, 0.05, alternative="less").pvalue)


def test_a_gain_in_every_story_gets_the_sign_tests_p():
    assert effect_of(np.ones((1, 5)), range(5)).p_value() == pytest.approx(stats.binomtest(5, 5).pvalue)


def test_one_story_has_no_interval():
    effect = effect_of([[1, 0]], ["s", "s"])
    assert (effect.value, effect.interval(0.95), effect.p_value()) == (0.5, (None, None), None)
    assert Effect([]).summary(0.95)["effect"] is None


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_equals_statsmodels_and_skips_undefined_tests(p_values):
    undefined, *adjusted = holm([None, *p_values])
    assert undefined is None
    with patch("gc.collect"):  # statsmodels collects at each call, which takes long beside torch.
        assert adjusted == pytest.approx(multipletests(p_values, method="holm")[1].tolist())


def scores(*seeds, first=0, **columns):
    rows = [(seed, item, item, score) for seed, given in enumerate(seeds, first) for item, score in enumerate(given)]
    schema = {"seed": pl.Int64, "cluster": pl.Int64, "item_id": pl.Int64, "score": pl.Float64}
    table = pl.DataFrame(rows, schema=schema, orient="row").with_columns(
        key=0, **{k: pl.Series(v) for k, v in columns.items()}
    )
    return scores_by(table.sample(fraction=1, shuffle=True, seed=len(seeds)), "key")[0,]


def test_scores_are_paired_by_item_and_by_seed():
    trained = scores([1, 1, 0, 1], [1, 0, 0, 0])
    for baseline, differences in (
        (scores([1, 0, 0, 1]), [[0, 1, 0, 0], [0, 0, 0, -1]]),
        (scores([0, 1, 0, 1], [1, 0, 1, 1]), [[1, 0, 0, 0], [0, 0, -1, -1]]),
    ):
        assert paired(trained, baseline).summary(0.5) == pytest.approx(effect_of(differences, range(4)).summary(0.5))
    with pytest.raises(TomflowError, match="The seeds 0, 1 cannot be paired with the seeds 1, 2"):
        paired(trained, scores([1, 0, 0, 1], [1, 0, 0, 1], first=1))


def test_an_unjudged_item_leaves_the_pairing_for_every_seed():
    sides = scores([1, None, 1, 1], [1, 0, 1, 0]), scores([0, 1, None, 0])
    effect = paired(*sides)
    assert (effect.value, effect.n_items, effect.n_seeds, n_unpaired(*sides)) == (0.75, 2, 2, 2)
    assert paired(scores([None]), scores([1])).value is None


def test_in_a_task_average_a_small_task_weighs_as_much_as_a_large_one():
    tasks = ["small"] * 2 + ["large"] * 8
    effect = paired(scores([0, 0] + [1] * 5 + [0] * 3, task=tasks), scores([1, 0] + [0] * 8, task=tasks))
    assert (effect.value, effect.n_items) == (pytest.approx((-1 / 2 + 5 / 8) / 2), 10)


def test_a_change_in_macro_f1_has_the_jackknifes_error():
    gold, before, after = np.random.default_rng(0).integers(0, 3, (3, 25))
    sides = (scores(chosen == gold, task=["t"] * 25, gold=gold, chosen=chosen) for chosen in (after, before))

    def change(kept):
        return np.subtract(*(macro_f1(kept * 0, gold[kept], each[kept], kept, 0.95).value for each in (after, before)))

    effect, without = paired(*sides), [change(np.delete(np.arange(25), n)) for n in range(25)]
    assert (effect.value, effect.error_and_df[0]) == pytest.approx((change(np.arange(25)), np.std(without) * 24**0.5))


def test_unread_replies_count_as_zero_and_unjudged_ones_not_at_all():
    statuses = ["scored", "unparsed", "truncated", "unjudged"]
    verdicts = pl.DataFrame(
        {"b": "b", "cluster": statuses, "status": statuses, "score": [1, 0, 0, None], "cut_off": False}
    ).with_columns(item_id="cluster", metric=pl.lit("accuracy"), refused=False, grader=pl.lit(""))
    row = summarise(per_item(verdicts, "b"), ["b"], 0.95).row(0, named=True)
    assert (row["value"], row["n_items"]) == (pytest.approx(1 / 3), 3)
    assert (row["n_unparsed"], row["n_truncated"], row["n_unjudged"]) == (1, 1, 1)
