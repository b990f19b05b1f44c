import numpy as np
import pytest

from judged import Design, as_scores, draw, simulate
from tomflow_stats.claims import Prediction, decide
from tomflow_stats.correction import corrected_score
from tomflow_stats.effects import weighted
from tomflow_stats.intervals import mean_score
from tomflow_stats.pairing import paired
from tomflow_stats.parts import in_logits


def study(design, seed=0):
    """Both sides' corrected scores, and people's own."""
    clusters, sides, _ = draw(design, np.random.default_rng(seed))
    sample = clusters < design.sampled
    corrected = [as_scores(judged, clusters, np.where(sample, people, np.nan)) for people, judged in sides]
    return corrected, [as_scores(people[:, sample], clusters[sample]) for people, _ in sides]


def score_of(side):
    return corrected_score(side.values[0], side.rated[0], side.clusters, 0.95)


def measured(design, studies):
    return {(method, of): rest for method, of, *rest in simulate(design, studies, seed=0).rows()}


@pytest.mark.parametrize("design", [Design("style", 20), Design("by story", 20, questions=4, seeds=3)], ids=str)
def test_intervals_cover_where_the_judge_favours_one_style(design):
    found = measured(design, 200)
    for estimate in ("score", "effect"):
        assert found["corrected", estimate][0] >= 0.93
        assert found["judge", estimate][0] < 0.3


@pytest.mark.parametrize(("judge", "most"), [("good", 0.8), ("random", 1.03)])
def test_a_good_judge_narrows_peoples_intervals_and_a_useless_one_costs_little(judge, most):
    found = measured(Design(judge, 20, gain=0.1), 60)
    for estimate in ("score", "effect"):
        assert found["corrected", estimate][1] < most * found["people", estimate][1]


def test_the_estimate_by_hand():
    judge, people = np.array([1, 1, 0, 0, 1, 1, 1, 1.0]), np.array([1, 0.5, 0, 0, *[np.nan] * 4])
    # The sample's products sum to 0.75 and the judge's squares to 1. Half of the items are beyond the sample.
    weight = 0.75 / (1 + 0.5)
    assert corrected_score(judge, people, np.arange(8), 0.95).value == pytest.approx(0.375 + weight * (0.75 - 0.5))


@pytest.mark.parametrize("judge", ["style", "good", "random"])
def test_a_large_sample_gives_the_published_estimate_and_interval(judge):
    """The mean of PPI++ (Angelopoulos, Duchi and Zrnic, 2023), here of each item's difference."""
    (after, before), _ = study(Design(judge, 2000, stories=8000, gain=0.1))
    known, people, guess = after.known, (after.rated - before.rated)[0], (after.values - before.values)[0]
    y, f, rest = people[known], guess[known], guess[~known]
    weight = np.clip(np.cov(y, f)[0, 1] / ((1 + len(y) / len(rest)) * f.var(ddof=1)), 0, 1)
    value = weight * rest.mean() + (y - weight * f).mean()
    error = np.sqrt(weight**2 * rest.var() / len(rest) + (y - weight * f).var() / len(y))
    effect = paired(after, before)
    assert effect.value == pytest.approx(value, abs=0.01 * error)
    assert effect.interval(0.95) == pytest.approx((value - 1.96 * error, value + 1.96 * error), abs=0.03 * error)


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize(("stories", "constant"), [(12, False), (13, False), (50, True)])
def test_it_is_peoples_own_if_they_scored_every_story_or_all_but_one_or_the_judge_says_nothing(
    stories, constant, seeds
):
    corrected, alone = study(Design("style", 12, questions=3, seeds=seeds, stories=stories))
    for side in corrected if constant else ():
        side.values[:] = 1
    ours, theirs = score_of(corrected[0]), mean_score(alone[0].values[0], alone[0].clusters, 0.95)
    assert (ours.value, ours.ci_low, ours.ci_high) == pytest.approx((theirs.value, theirs.ci_low, theirs.ci_high))
    assert paired(*corrected).interval(0.95) == pytest.approx(paired(*alone).interval(0.95))
    assert in_logits(*corrected).value == pytest.approx(in_logits(*alone).value, rel=0.05)


def test_a_judge_that_made_no_error_on_a_few_stories_is_not_taken_to_be_perfect():
    corrected, _ = study(Design("style", 10, stories=5000, rate=0))
    score, (low, high) = score_of(corrected[0]), paired(*corrected).interval(0.95)
    assert min(score.ci_high - score.ci_low, high - low) > 0.3


def test_another_test_on_the_same_stories_lends_the_sample_no_degrees_of_freedom():
    corrected, _ = study(Design("random", 10))
    effect, other = paired(*corrected), paired(*(as_scores(side.values, side.clusters) for side in corrected))
    both = weighted((1, effect), (-1e-6, other))
    assert both.error_and_df == pytest.approx(effect.error_and_df, rel=1e-4)
    assert (both.error_and_df[1] < 10, both.n_clusters) == (True, 200)


def test_too_small_a_sample_decides_nothing_however_many_stories_the_judge_scored():
    assert paired(*study(Design("good", 1))[0]).interval(0.95) == (None, None)
    assert score_of(study(Design("good", 1))[0][0]).ci_low is None
    assert paired(*study(Design("good", 0))[0]).value is None
    effect = paired(*study(Design("good", 4, questions=20, start=0.05, gain=0.9))[0])
    assert effect.p_value() < 0.05
    assert decide([Prediction("", effect, "increase", 0.05)], 0.05)[0].p_moved == 2 * 0.5**4
