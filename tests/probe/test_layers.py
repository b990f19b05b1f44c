import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomflow_probe.layers import chosen_layer, layer_of, nested
from tomflow_probe.linear import probe
from tomflow_probe.settings import ProbeSettings

pytestmark = pytest.mark.lengthy


@pytest.mark.parametrize(
    ("curve", "layer"),
    [
        ([25, 25, 25, 25, 95, 25, 25, 25], 4),  # A spike, not its neighbours.
        ([25, 95, 25, 25, 25], 1),
        ([25, 25, 25, 25, 95], 4),
        ([25, 25, 25, 50, 80, 80, 80, 80, 82, 80], 5),  # A plateau, not its peak. Smoothed, layer 4 has 70.
        ([25, 25, 25, 85, 25, 25, 25, 80, 80, 80, 80], 8),  # A plateau, not a higher spike before it.
        ([25, 30, 40, 50, 60, 70, 80], 6),  # It never settles.
        ([25, 25, 25, 25, 25], 1),
        ([0, 70, 70, 70, 75, 80, 80, 80], 6),  # The embedding is no part of the rise.
        ([25, 60], 1),
    ],
)
def test_the_layer_rule(curve, layer):
    assert chosen_layer([value / 100 for value in curve]) == layer


@given(st.lists(st.integers(0, 100), min_size=2, max_size=40))
def test_the_rule_names_a_layer_whatever_the_embedding_scores(curve):
    layer = chosen_layer([value / 100 for value in curve])
    assert 1 <= layer < len(curve)
    assert layer == chosen_layer([1.0, *(value / 100 for value in curve[1:])])


def outcomes(states, labels, folds=5):
    stories = [str(number // 2) for number in range(len(labels))]
    table = probe(states, list(map(str, labels)), stories, ProbeSettings(folds=folds))
    return table.with_columns(item_id=pl.Series(list(range(len(labels))) * len(states)))


@pytest.mark.parametrize("planted", [1, 4, 7])
def test_a_signal_planted_at_one_layer_is_found_there_and_the_control_stays_at_chance(planted):
    random = np.random.default_rng(planted)
    labels, states = random.permutation([0, 1, 2, 3] * 100), random.normal(size=(8, 400, 8))
    states[planted, range(400), labels] += 6
    found = outcomes(states, labels)
    assert layer_of(found) == planted
    assert nested(found)["score"].mean() > 0.95
    assert nested(found, "control_")["score"].mean() == pytest.approx(0.25, abs=0.06)


@pytest.mark.slow
def test_in_noise_the_chosen_layer_beats_chance_and_the_nested_estimate_does_not():
    random = np.random.default_rng(0)
    tables = [outcomes(random.normal(size=(8, 60, 3)), np.tile([0, 1], 30), folds=2) for _ in range(30)]
    assert np.mean([table.filter(layer=layer_of(table))["correct"].mean() for table in tables]) > 0.56
    assert np.mean([nested(table)["score"].mean() for table in tables]) == pytest.approx(0.5, abs=0.03)
