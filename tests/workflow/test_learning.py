"""Training really teaches the demo's model."""

import pytest

import tomflow
from studies import edit, new_study, run


@pytest.mark.pretrained
def test_sft_raises_accuracy_on_held_out_items(tmp_path):
    study = new_study(tmp_path / "study", "demo")
    only_implicature = {"training.arms.tom": None, "training.dpo": None, "benchmarks": {"implicature": {}}}
    edit(study, only_implicature | {"grading": None, "probing": None, "tracking.mlflow": False})
    run(study, "snakemake", "report", HF_HUB_OFFLINE="0")
    (effect,) = tomflow.load_results(study).effects.to_dicts()
    assert (effect["metric"], effect["baseline"], effect["n_clusters"]) == ("accuracy_likelihood", "smol.base", 30)
    assert effect["ci_low"] > 0
