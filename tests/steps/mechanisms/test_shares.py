"""The estimates and the verdicts, on log-odds that are drawn with known shares."""

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from tomflow.steps.mechanisms.tables import Runs, adapter_rows, patching_rows
from tomflow_stats.shares import Sample

PAIRS = 40


def sample(seeds=1, clusters=PAIRS):
    return Sample(np.arange(PAIRS) % clusters, list(map(str, range(seeds))), 0.95)


def test_the_interval_ends_where_a_t_test_of_the_difference_turns():
    rng = np.random.default_rng(0)
    whole = rng.normal(1, 2, (1, PAIRS))
    part = 0.3 * whole + rng.normal(0.4, 1, (1, PAIRS))
    share, *ends = sample().share(part, whole)
    assert share == pytest.approx(part.mean() / whole.mean())
    assert [ttest_1samp((part - end * whole)[0], 0).pvalue for end in ends] == pytest.approx([0.05, 0.05])
    assert sample().share(part, whole - whole.mean() + 0.01)[1:] == (None, None)
    assert sample(clusters=1).share(part, whole)[1:] == (None, None)


def test_the_interval_covers_the_share_where_skeletons_and_seeds_differ():
    rng, own, covered = np.random.default_rng(0), sample(5, 10), 0
    for _ in range(300):
        whole = 4 + rng.normal(0, 1, 10)[own.clusters] + rng.normal(0, 1, (5, PAIRS))
        part = whole * (0.4 + rng.normal(0, 0.1, (5, 1)) + rng.normal(0, 0.1, 10)[own.clusters])
        _, low, high = own.share(part, whole)
        covered += low <= 0.4 <= high
    assert 0.91 <= covered / 300 <= 0.99


def with_gap(gap):
    return Runs(gap / 2 + 3, 3 - gap / 2)


def patched(story, irrelevant=0.0, gap=4.0, seed=0):
    """`story` is its share at each layer."""
    rng = np.random.default_rng(seed)
    whole = gap + rng.normal(0, 1, (1, PAIRS))
    cells = {("none", None, None): with_gap(whole)}
    for layer, held in enumerate(story):
        for span, share in {"story": held, "last": 1 - held, "move": 0.1}.items():
            for source, own in {"twin": share, "irrelevant": irrelevant, "random": 0.1}.items():
                cells[source, layer, span] = with_gap(whole - 2 * (own * whole + rng.normal(0, 0.3, whole.shape)))
    return patching_rows(cells, sample())


def test_the_handover_spans_the_layers_at_which_neither_side_leads():
    summary, rows = patched([1, 0.9, 0.8, 0.5, 0.2, 0.1, 0])
    assert [summary[key] for key in ("in_story_until", "out_of_story_by", "at_last_token_by")] == [2, 4, 4]
    assert [row["share"] for row in rows if row["span"] == "story"][1:3] == pytest.approx([0.9, 0.8], abs=0.04)
    assert not any(row["above_controls"] for row in rows if row["span"] == "move")


def test_the_ends_alone_place_nothing():
    assert patched([1, 0.5, 0.5, 0])[0]["verdict"] == patched([1, 0])[0]["verdict"] == "not placed"


def test_a_patch_that_does_no_more_than_an_irrelevant_one_is_no_finding():
    summary, rows = patched([1, 0.8, 0.8, 0], irrelevant=0.8)
    assert (summary["verdict"], any(row["above_controls"] for row in rows)) == ("not placed", False)


@pytest.mark.parametrize("gap", [0.0, -4.0])
def test_without_a_gap_towards_the_belief_there_is_nothing_to_restore(gap):
    summary, rows = patched([1, 1, 0, 0], gap=gap)
    assert (summary["verdict"], any("share" in row for row in rows)) == ("nothing to restore", False)


@pytest.mark.parametrize(
    ("shares", "gain", "verdict"),
    [
        ([0.1, 0.8, 0.1], 4, "placed"),
        ([0.3, 0.4, 0.3], 4, "spread"),
        ([0.51, 0.25, 0.25], 4, "not placed"),
        ([1], 4, "not placed"),
        ([0, 1], 0, "no gain"),
    ],
)
def test_a_gain_is_placed_only_where_some_bands_hold_most_of_it(shares, gain, verdict):
    """Training also brings a strong habit of answering, which is no gain."""
    rng = np.random.default_rng(0)

    def runs(share):
        found = with_gap(1 + gain * share + rng.normal(0, 0.3, (1, PAIRS)))
        return Runs(found.true + 9 * share, found.false + 9 * share)

    cells = {("all", None, None): runs(1), ("none", None, None): runs(0)}
    for layer, share in enumerate(shares, 1):
        cells |= {("without", layer, layer): runs(1 - share), ("alone", layer, layer): runs(share)}
    assert adapter_rows(cells, sample())[0]["adapter_verdict"] == verdict


@pytest.mark.parametrize(("links", "verdict"), [(2, "placed"), (5, "spread"), (6, "spread")])
def test_a_chain_through_most_bands_is_not_placed(links, verdict):
    """Of six bands, each link loses the whole gain, and none keeps any alone."""
    rng = np.random.default_rng(0)

    def runs(share):
        return with_gap(4 * share + rng.normal(0, 0.3, (1, PAIRS)))

    cells = {("all", None, None): runs(1), ("none", None, None): runs(0)}
    for layer in range(1, 7):
        cells |= {("without", layer, layer): runs(layer > links), ("alone", layer, layer): runs(0)}
    summary, rows = adapter_rows(cells, sample())
    assert (summary["adapter_verdict"], sum(row["holds_most"] for row in rows)) == (verdict, links)
