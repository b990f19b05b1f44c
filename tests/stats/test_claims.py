import numpy as np
import pytest

from simulation import effect_of, gains
from tomflow_stats.claims import Prediction, decide, overall


def around(mean, error):
    return effect_of([mean + error * 99**0.5 * np.resize([1, -1], 100)], range(100))


@pytest.mark.parametrize(
    ("mean", "error", "outcomes"),
    [
        (0.2, 0.02, "supported contradicted contradicted"),
        (-0.2, 0.02, "contradicted supported contradicted"),
        (0.0, 0.01, "contradicted contradicted supported"),
        (0.02, 0.005, "supported contradicted supported"),
        (0.06, 0.02, "supported contradicted inconclusive"),
        (0.0, 0.05, "inconclusive inconclusive inconclusive"),
        (0.05, 0.04, "inconclusive contradicted inconclusive"),
    ],
)
def test_the_outcome_of_a_rise_a_fall_and_no_change(mean, error, outcomes):
    predictions = [
        Prediction("c", around(mean, error), expect, 0.05) for expect in ("increase", "decrease", "no_change")
    ]
    assert [decide([each], 0.05)[0].outcome for each in predictions] == outcomes.split()


def test_the_family_is_the_distinct_contrasts_that_can_be_tested():
    close, null = (
        Prediction("a", around(0.1, 0.048), "increase", 0.05),
        Prediction("b", around(0, 0.1), "increase", 0.05),
    )
    distrusted = Prediction("c", around(0.5, 0.01), "increase", 0.05, testable=False)
    assert [each.outcome for each in decide([close, close, distrusted], 0.05)] == [
        "supported",
        "supported",
        "inconclusive",
    ]
    first, _ = decide([close, null], 0.05)
    assert (first.outcome, first.p_adjusted) == ("inconclusive", pytest.approx(2 * first.p_value))


def test_a_margin_belongs_to_its_scale():
    raw, scaled = (
        Prediction("c", around(0.1, 0.02), "no_change", 0.2),
        Prediction("c", around(0.5, 0.1), "no_change", 0.2, "sd"),
    )
    assert [each.outcome for each in decide([raw, scaled], 0.05)] == ["supported", "contradicted"]


@pytest.mark.parametrize(("gain", "wrong"), [(0, "supported"), (0.05, "contradicted")])
def test_a_wrong_outcome_among_four_contrasts_is_rare(gain, wrong):
    random, mistakes = np.random.default_rng(0), 0
    for _ in range(500):
        predictions = [Prediction(name, effect_of(*gains(random, 60, gain, 0.02)), "increase", 0.05) for name in "abcd"]
        mistakes += wrong in [each.outcome for each in decide(predictions, 0.05)]
    assert mistakes / 500 <= 0.07


@pytest.mark.parametrize(("mean", "expect", "stories"), [(0.9, "increase", 5), (0, "no_change", 58)])
def test_too_few_stories_support_nothing_however_closely_they_agree(mean, expect, stories):
    effects = (effect_of([mean + 1e-4 * np.resize([1, -1], count)], range(count)) for count in (stories, stories + 1))
    assert [decide([Prediction("c", each, expect, 0.05)], 0.05)[0].outcome for each in effects] == [
        "inconclusive",
        "supported",
    ]


def test_a_claim_needs_all_its_contrasts_and_one_refutes_it():
    cases = (["supported"] * 2, ["supported", "inconclusive"], ["supported", "inconclusive", "contradicted"])
    assert list(map(overall, cases)) == ["supported", "inconclusive", "contradicted"]
