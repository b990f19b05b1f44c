import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from tomflow_stats.intervals import mean_score
from tomflow_stats.tables import per_item, summarise


def test_independent_items_get_clopper_and_pearsons_interval():
    estimate = mean_score([1] * 700 + [0] * 300, range(1000), 0.9)
    expected = proportion_confint(700, 1000, alpha=0.1, method="beta")
    assert (estimate.ci_low, estimate.ci_high) == pytest.approx(expected, abs=1e-4)


def test_repeating_each_storys_question_adds_no_certainty():
    for scores in (np.array([1] * 14 + [0] * 6), np.ones(20)):
        once, repeated = (
            mean_score(scores, range(20), 0.95),
            mean_score(scores.repeat(9), np.arange(20).repeat(9), 0.95),
        )
        assert once.ci_low - 0.03 < repeated.ci_low <= once.ci_low
        assert once.ci_high + 0.03 > repeated.ci_high >= once.ci_high


def test_one_story_has_no_interval_and_no_item_has_no_score():
    assert vars(mean_score([1, 0], ["s", "s"], 0.95)) == {
        "value": 0.5,
        "ci_low": None,
        "ci_high": None,
        "n_items": 2,
        "n_clusters": 1,
    }
    assert mean_score([], [], 0.95).value is None


@given(st.lists(st.tuples(st.sampled_from([0, 0.5, 1]), st.integers(0, 5)), min_size=2), st.floats(0.5, 0.999))
def test_an_interval_holds_its_score_and_never_has_zero_width(rows, confidence):
    estimate = mean_score(*zip(*rows, (rows[0][0], 6), strict=True), confidence)
    assert 0 <= estimate.ci_low <= estimate.value <= estimate.ci_high <= 1
    assert estimate.ci_low < estimate.ci_high


@pytest.mark.parametrize("stories", [7, 30, 200])
@pytest.mark.parametrize("skill", [(2, 2), (0.45, 0.05)])
def test_intervals_cover_the_truth(stories, skill):
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        clusters = np.arange(stories).repeat(random.integers(1, 9, stories))
        estimate = mean_score(random.random(len(clusters)) < random.beta(*skill, stories)[clusters], clusters, 0.95)
        covered += estimate.ci_low <= skill[0] / sum(skill) <= estimate.ci_high
    assert covered >= 920


def test_a_gap_has_the_interval_of_a_paired_t_test():
    gaps = np.random.default_rng(0).uniform(-0.6, 0.4, 40)
    names = list(map(str, range(len(gaps))))
    rows = pl.DataFrame({"metric": "search_gap_likelihood", "item_id": names, "cluster": names, "score": gaps})
    rows = rows.with_columns(status=pl.lit("scored"), cut_off=False, refused=False, grader=pl.lit(""))
    found = summarise(per_item(rows), ["metric"], 0.95).select("value", "ci_low", "ci_high").row(0)
    assert found == pytest.approx((gaps.mean(), *stats.ttest_1samp(gaps, 0).confidence_interval()))
