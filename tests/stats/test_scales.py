"""Interactions on the logit scale, d' and the criterion, and reliability."""

import numpy as np
import polars as pl
import pytest
from scipy import special, stats

from tomflow_stats.claims import Prediction, decide
from tomflow_stats.comparison import INTERACTIONS, interaction_rows, interaction_table
from tomflow_stats.contrasts import contrast
from tomflow_stats.detection import detection
from tomflow_stats.pairing import Scores
from tomflow_stats.parts import in_logits
from tomflow_stats.reliability import reliability


def scores(values, source=""):
    values = np.atleast_2d(values).astype(float)
    items = np.arange(values.shape[1])
    return Scores(tuple(map(str, range(len(values)))), items, items, items // 4, values, source)


def trained(random, start, gain, source):
    """After and before a gain in log-odds."""
    return [
        scores(random.random((seeds, 800)) < special.expit(special.logit(start) + step), source)
        for seeds, step in ((3, gain), (1, 0))
    ]


@pytest.mark.parametrize(("gains", "least", "most"), [((1, 1), 0, 0.05), ((1, 0), 0.9, 1)])
@pytest.mark.lengthy
def test_an_equal_gain_in_log_odds_is_no_interaction_and_an_unequal_one_is(gains, least, most):
    random, found = np.random.default_rng(0), []
    for _ in range(100):
        tests = {
            name: [trained(random, start, gain, name)]
            for name, start, gain in zip("ab", (0.5, 0.9), gains, strict=True)
        }
        table = interaction_table(list(interaction_rows(tests, 0.95)), INTERACTIONS, 0.05)
        change, decisive = contrast([*tests["a"], *tests["b"]], "raw")
        (decision,) = decide([Prediction("", change.whole, "increase", 0.05, decisive=decisive)], 0.05)
        found.append(
            (table.filter(scale="raw")["p_value"].item() < 0.05, table["holds"].all(), decision.outcome == "supported")
        )
    raw, holds, supported = np.mean(found, axis=0)
    assert raw > 0.95
    assert least <= min(holds, supported) <= max(holds, supported) <= most


def test_a_change_in_log_odds_has_the_error_of_a_log_odds_ratio():
    after, before = np.random.default_rng(0).random((2, 40_000)) < [[0.9], [0.6]]
    effect, cells = in_logits(scores(after), scores(before)), [each.sum() for each in (after, ~after, before, ~before)]
    assert effect.value == pytest.approx(np.log(cells[0] * cells[3] / cells[1] / cells[2]), abs=1e-3)
    assert effect.error_and_df[0] == pytest.approx(np.sqrt(np.sum(1 / np.array(cells))), rel=0.03)


def test_scores_beyond_0_and_1_have_no_log_odds_and_their_interaction_stands_on_the_raw_scale():
    random = np.random.default_rng(0)
    tests = {
        name: [(scores(random.normal(mean, 1, 400), name), scores(random.normal(0, 1, 400), name))]
        for name, mean in (("a", 3), ("b", 0))
    }
    table = interaction_table(list(interaction_rows(tests, 0.95)), INTERACTIONS, 0.05)
    assert table.filter(pl.col("effect").is_null()).select("scale", "holds").rows() == [("logit", True)]


def detected(old):
    """For (seeds, pairs, 2) answers that say whether the old place was named."""
    given = np.stack([old, ~old], axis=-1).astype(float)
    measures = detection(given, np.arange(old.shape[1]), list(map(str, range(len(old)))))
    return [each.estimate(0.95) for each in measures]


def test_d_prime_and_the_criterion_are_the_textbooks():
    old = (np.arange(100)[:, None] < [80, 30])[None]
    hit, alarm = stats.norm.ppf([80.5 / 101, 30.5 / 101])
    assert [value for value, *_ in detected(old)] == pytest.approx([hit - alarm, -(hit + alarm) / 2])


def test_always_naming_the_old_place_moves_only_the_criterion_and_is_not_certainty():
    (d_prime, low, high), (_, _, criterion) = detected(np.ones((1, 40, 2), dtype=bool))
    assert (d_prime, low < -0.5, high > 0.5, criterion < -1) == (0, True, True, True)


@pytest.mark.parametrize("rates", [(0.5, 0.5), (0.9, 0.9), (0.85, 0.2)])
def test_their_intervals_cover_the_truth(rates):
    random, (hit, alarm) = np.random.default_rng(0), stats.norm.ppf(rates)
    found = np.array([detected(random.random((3, 40, 2)) < rates) for _ in range(300)])
    truth = [hit - alarm, -(hit + alarm) / 2]
    assert ((found[..., 1] <= truth) & (truth <= found[..., 2])).mean(axis=0).min() >= 0.91


def test_reliability_is_cronbachs_alpha_over_stories():
    random = np.random.default_rng(0)
    table = (random.random((12, 120)) < random.uniform(0.3, 0.7, (12, 1))).astype(float)
    stories = table.reshape(12, 30, 4).sum(axis=2)
    alpha = 30 / 29 * (1 - stories.var(axis=0, ddof=1).sum() / stories.sum(axis=1).var(ddof=1))
    value, low, high = reliability(table, np.arange(120) // 4, 0.95)
    assert (value, low < value < high) == (pytest.approx(alpha), True)
    assert reliability(table[:2], np.arange(120), 0.95) == reliability(table * 0, np.arange(120), 0.95) == (None,) * 3


def test_a_standardised_contrast_on_scores_without_spread_is_inconclusive():
    change, decisive = contrast([(scores(np.ones(40)), scores(np.ones(40)))], "standardised")
    (decision,) = decide([Prediction("", change.whole, "increase", 0.2, "standardised", decisive=decisive)], 0.05)
    assert (change.whole.value, decision.outcome) == (None, "inconclusive")
