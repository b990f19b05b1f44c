"""What training changed, read from planted hidden states and answers."""

import numpy as np
import polars as pl
import pytest

from tomflow.runtime.labels import Label
from tomflow.steps.grade.calibrate import AGREEMENT_SCHEMA
from tomflow.steps.probes.tables import probe_tables
from tomflow.steps.stats.gathering import gather, without_texts
from tomflow.steps.stats.plan import ArmDesign, BenchmarkDesign, EstimatesSpec
from tomflow_core.records import Item, Verdict
from tomflow_core.tables import as_table
from tomflow_probe.linear import probe
from tomflow_probe.settings import ProbeSettings

pytestmark = pytest.mark.lengthy

IDS = [str(number) for number in range(300)]
LABELS = np.tile([0, 1], 150)
BLANK = dict.fromkeys(["words", "random"], np.random.default_rng(1).normal(size=(2, 300, 4)))
"""Baselines that tell nothing."""


def outcomes_of(states, **options):
    found = probe(states, list(map(str, LABELS)), IDS, ProbeSettings(), **options)
    return found.with_columns(item_id="cluster", task=pl.lit("t"), level=pl.lit(None, pl.String))


def tables(planted, as_good_by_control=(), baselines=BLANK):
    """By arm, or None for the untrained model: its hidden states, and how many items it answers right."""
    labels = {arm: Label(model="m", arm=arm, stage="sft", seed=0) if arm else Label(model="m") for arm in planted}
    facts = BenchmarkDesign(name="b", source="b.csv", options="text", origin="b", breakdowns=[], modes=["choice"])
    spec = EstimatesSpec(
        stats={},
        checkpoints=list(labels.values()),
        benchmarks=[facts],
        arms={arm: ArmDesign(seen={"sft": []}) for arm in planted if arm},
        min_agreement=0.6,
        models={},
        probing={"tasks": {"t": {"benchmark": "b", "label": "belief"}}},
    )
    outcomes, verdicts = {}, []
    for arm, (states, right) in planted.items():
        found = outcomes_of(states)
        if arm in as_good_by_control:
            found = found.with_columns(control_correct="correct", control_inner="inner")
        outcomes[labels[arm].name] = found
        common = {"benchmark": "b", "metric": "accuracy_likelihood", "status": "scored", "response": ""}
        rows = [Verdict(**common, item_id=name, cluster=name, score=int(name) < right) for name in IDS]
        verdicts.append(without_texts(as_table(Verdict, rows), labels[arm].name))
    items = [Item(item_id=name, cluster=name, context="", question="?", answer="a") for name in IDS]
    evidence = gather(spec, verdicts, {"b": items}, pl.DataFrame(schema=AGREEMENT_SCHEMA), {})
    fitted = [outcomes_of(own, control=False).with_columns(baseline=pl.lit(name)) for name, own in baselines.items()]
    return probe_tables(evidence, outcomes, {"m": pl.concat(fitted)} if fitted else {})


@pytest.mark.parametrize(
    ("telling", "layer", "verdict"),
    [
        ("words", 0, "not above the words"),
        ("words", 1, "not above the words"),
        ("random", 1, "not above random weights"),
    ],
)
def test_a_probe_must_beat_each_baseline(telling, layer, verdict):
    knowing = BLANK["words"].copy()
    knowing[layer, :, 0] += 6 * LABELS
    own = np.stack([knowing[layer]] * 2)
    row = tables({None: (own, 150)}, baselines=BLANK | {telling: knowing})["layers"].row(0, named=True)
    assert (row["verdict"], row["found"], row["beats_control"]) == (verdict, False, True)
    assert [row[f"beats_{name}"] for name in BLANK] == [name != telling for name in BLANK]
    assert row[f"{telling}_accuracy"] == row["accuracy"]


def test_a_probe_without_baselines_says_so():
    row = tables({None: (BLANK["words"] + 6 * LABELS[:, None], 150)}, baselines={})["layers"].row(0, named=True)
    assert (row["verdict"], row["found"], row["beats_control"]) == ("baselines not run", True, True)
    assert (row["beats_words"], row["random_accuracy"]) == (None, None)


def test_a_change_in_what_a_model_says_is_told_from_one_in_what_it_represents():
    noise = np.random.default_rng(0).normal(size=(4, 300, 4))
    knowing = noise.copy()
    knowing[2, :, 0] += 6 * LABELS
    planted = {None: (noise, 150), "says": (noise, 280), "knows": (knowing, 150), "both": (knowing, 280)}
    found = tables(planted | {"none": (noise, 150)})
    assert found["layers"]["found"].to_list() == [False, False, True, True, False]
    assert set(found["layers"].filter("found")["layer"]) == {2}
    assert found["representations"]["reading"].to_list() == [
        "only what it says",
        "only what it represents",
        "what it represents and what it says",
        "neither",
    ]
    assert found["representations"]["score"][0] == pytest.approx(130 / 300)


@pytest.mark.parametrize("better", [None, "arm"])
def test_a_probe_that_does_not_beat_its_control_shows_no_change_in_what_is_represented(better):
    noise = np.random.default_rng(0).normal(size=(4, 300, 4))
    knowing = noise.copy()
    knowing[2, :, 0] += 6 * LABELS
    planted = {None: (noise, 150), "arm": (noise, 150)} | {better: (knowing, 150)}
    assert tables(planted)["representations"]["reading"].item() == "only what it represents"
    found = tables(planted, as_good_by_control=[better])["representations"].row(0, named=True)
    assert found["probe_p_adjusted"] < 0.001
    assert found["reading"] == "unclear"


@pytest.mark.slow
def test_pure_noise_finds_nothing():
    random = np.random.default_rng(0)
    found = tables({arm: (random.normal(size=(6, 300, 4)), 150) for arm in (None, *"abcdefghi")})["layers"]
    assert not found["found"].any()
    assert found["accuracy"].mean() == pytest.approx(0.5, abs=0.03)
