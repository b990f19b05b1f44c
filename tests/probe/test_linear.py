import numpy as np
import polars as pl
import psutil
import pytest

from tomflow_core.errors import TomflowError
from tomflow_probe.folds import assign_folds
from tomflow_probe.linear import WORDS_TIED, probe
from tomflow_probe.settings import ProbeSettings
from tomflow_probe.states import each_layer, read_states, write_states

CLUSTERS = [str(story) for story in range(100) for _ in range(4)]


def accuracies(states, labels):
    table = probe(states, [str(label) for label in labels], CLUSTERS, ProbeSettings())
    means = table.group_by("layer").agg(pl.col("correct", "control_correct").mean()).sort("layer")
    return means["correct"].to_list(), means["control_correct"].to_list()


def test_a_signal_is_found_in_its_layer_and_the_control_stays_at_chance():
    labels = np.tile([0, 1], 200)
    states = np.random.default_rng(0).normal(size=(3, 400, 16))
    states[1, :, 3] += 5 * labels
    real, control = accuracies(states, labels)
    assert real[1] > 0.95
    assert [real[0], real[2], *control] == pytest.approx([0.5] * 5, abs=0.08)


def test_recognising_the_story_earns_nothing():
    random = np.random.default_rng(0)
    labels = np.repeat(random.permutation([0, 1] * 50), 4)
    states = np.repeat(random.normal(size=(1, 100, 256)), 4, axis=1)  # Folds that split a story would score 1.
    assert accuracies(states, labels)[0][0] < 0.65


def test_too_few_stories_or_labels_are_an_error():
    with pytest.raises(TomflowError, match="5 folds need as many stories, not 2"):
        assign_folds("abab", "xxyy", ProbeSettings())
    with pytest.raises(TomflowError, match="at least two labels"):
        assign_folds("aaab", "wxyz", ProbeSettings(folds=2))


def test_states_are_stored_by_item_whatever_order_they_come_in(tmp_path):
    states = np.random.default_rng(0).normal(size=(3, 5, 4)).astype(np.float32)
    write_states(tmp_path / "s.npy", ((n, states[:, n]) for n in (3, 0, 4, 1, 2)), 5, lambda *_: None)
    np.testing.assert_array_equal(read_states(tmp_path / "s.npy"), states)
    np.testing.assert_array_equal(list(each_layer(tmp_path / "s.npy", [4, 1])), states[:, [4, 1]])


def test_memory_does_not_grow_with_the_states_that_are_written(tmp_path):
    one, process, used = np.ones((25, 4096), dtype=np.float32), psutil.Process(), []
    write_states(
        tmp_path / "s.npy", ((n, one) for n in range(250)), 250, lambda *_: used.append(process.memory_info().rss)
    )
    assert (tmp_path / "s.npy").stat().st_size > 100e6
    assert max(used) - used[0] < 10e6


def test_rounding_does_not_decide_between_items_with_the_same_words():
    labels, random = ["a", "b"] * 200, np.random.default_rng(0)
    counts = np.repeat(random.integers(4, size=(200, 6)), 2, axis=0)
    layers = [counts + random.normal(0, 1e-6, counts.shape) for _ in range(2)]
    table = probe(layers, labels, CLUSTERS, ProbeSettings(folds=2), control=False, tied=WORDS_TIED)
    assert table["correct"].to_list() == [True, False] * 400
