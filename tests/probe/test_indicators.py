import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tomflow_core.errors import TomflowError
from tomflow_core.records import Reply
from tomflow_probe.clusters import MOST_PHRASES, cluster, shared_in_turn, shared_phrases
from tomflow_probe.phrases import cleaned, listed
from tomflow_stats.regression import standardised_fit


def phrases_in(text, *, plain=False, cut_off=False):
    return cleaned(listed(Reply(request_id="", key="", text=text, cut_off=cut_off), plain=plain), "guilt")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (
            "Here are some:\n\n1. **Avoids eye contact**: often.\n   - at work\n2) Paces (a lot)\n\nHope it helps",
            {},
        ),
        ("<think>1. hm</think>- Avoids eye contact.\n* \u201cPaces\u201d - up and down\n- paces\n- Guilt\n- ...", {}),
        ("Avoids eye contact\n2. Paces\n3. Wrings h", {"plain": True, "cut_off": True}),
        ("Signs:\nAvoids eye contact\nPaces", {}),
    ],
)
def test_a_list_is_read_however_it_is_written(text, options):
    assert phrases_in(text, **options) == ["avoids eye contact", "paces"]


@pytest.mark.parametrize("text", ["", "I cannot help with that.", "<think>1. paces\n2. hums\n3. sighs"])
def test_a_reply_without_a_list_has_no_phrases(text):
    assert phrases_in(text) == []


@pytest.mark.parametrize(
    "text", ["Okay.\nThe user wants signs.\nLet me see.\nSo", "Let me think. " * 30 + "\n1. paces\nOr"]
)
def test_thought_that_was_cut_off_is_no_list(text):
    assert phrases_in(text, cut_off=True) == []


def test_an_entry_under_a_short_label_is_kept_whole():
    found = phrases_in("1. **Body language**: slumps.\n2. Body language: paces")
    assert found == ["body language slumps", "body language paces"]


def test_trained_checkpoints_move_no_other_overlap():
    angles = {"paces": 0, "walks": 50, "strolls": 70, "ambles": 72}

    def embed(texts):
        return np.array([[np.cos(np.radians(angles[t])), np.sin(np.radians(angles[t]))] for t in texts])

    def listing(*phrases):
        return pl.DataFrame({"type": "e", "state": "fear", "phrase": phrases})

    lists = {"m.base": listing("walks"), "m.same": listing("walks"), "m.other": listing("strolls", "ambles")}
    _, together = shared_in_turn(lists, listing("paces"), {}, embed, [0.4])
    _, apart = shared_in_turn(lists, listing("paces"), {"m.same": "m.base", "m.other": "m.base"}, embed, [0.4])
    assert (together["shared"].to_list(), apart["shared"].to_list()) == ([0, 0, 0], [1, 1, 0])


@given(st.lists(st.text()))
def test_phrases_are_distinct_single_lines(entries):
    found = cleaned(entries, "guilt")
    assert len(set(found)) == len(found) <= len(entries)
    assert all(phrase == " ".join(phrase.split()) != "" for phrase in found)


def test_overlap_grows_with_the_threshold_and_vague_phrases_show_in_the_control():
    angles = {"paces": 0, "walks about": 30, "smiles": 120, "grins": 121, "hums": 240}

    def embed(texts):
        return np.array([[np.cos(np.radians(angles[t])), np.sin(np.radians(angles[t]))] for t in texts])

    def table(*rows):
        return pl.DataFrame(rows, schema=["checkpoint", "type", "state", "phrase"], orient="row")

    reference = table(("", "e", "fear", "paces"), ("", "e", "joy", "smiles"))
    given = table(
        ("apt", "e", "fear", "walks about"),
        ("apt", "e", "joy", "grins"),
        ("apt", "e", "unlisted", "hums"),
        ("vague", "e", "joy", "grins"),
        ("vague", "e", "joy", "paces"),
    )
    found = shared_phrases(given, reference, cluster(list(angles), embed, [0.1, 0.5]))
    assert found.select("checkpoint", "threshold", "shared", "control").rows() == [
        *[("apt", 0.1, 0, 0), ("apt", 0.1, 1, 0), ("vague", 0.1, 1, 1)],
        *[("apt", 0.5, 1, 0), ("apt", 0.5, 1, 0), ("vague", 0.5, 1, 1)],
    ]
    with pytest.raises(TomflowError, match="at most 30000 can be clustered"):
        cluster(list(map(str, range(MOST_PHRASES + 1))), embed, [0.5])


def test_the_regression_equals_the_formulas_from_correlations_and_refuses_what_it_cannot_tell_apart():
    random = np.random.default_rng(0)
    x = random.normal(size=(13, 3)) * [1, 10, 0.1]
    y = x[:, 0] + random.normal(size=13)
    correlations, df = np.corrcoef(y, x.T), 13 - 3 - 1
    inverse = np.linalg.inv(correlations[1:, 1:])
    betas = inverse @ correlations[0, 1:]
    r_squared = betas @ correlations[0, 1:]
    errors = np.sqrt(np.diag(inverse) * (1 - r_squared) / df)
    found = pl.DataFrame(standardised_fit(y, dict(zip("abc", x.T, strict=True)), 0.9))
    np.testing.assert_allclose(found["beta"], betas)
    np.testing.assert_allclose(
        found.select("ci_low", "ci_high"), np.transpose(stats.t.interval(0.9, df, betas, errors))
    )
    np.testing.assert_allclose(found["p_value"], 2 * stats.t.sf(abs(betas) / errors, df))
    assert found["r_squared"][0] == pytest.approx(r_squared)
    assert standardised_fit(y, {"a": x[:, 0], "b": 2 * x[:, 0]}, 0.9) == []
    assert standardised_fit(y, {"a": x[:, 0], "b": np.ones(13)}, 0.9) == []
