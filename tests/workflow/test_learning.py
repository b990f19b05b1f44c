"""Training really teaches the demo's model who saw what."""

import pytest

import tomflow
from studies import edit, new_study, run


@pytest.mark.pretrained
def test_the_demos_tom_arm_gets_both_answers_right_on_held_out_stories(tmp_path):
    study = new_study(tmp_path / "study", "demo")
    only_tom = {"training.arms": {"tom": {"data": "who_saw"}}, "benchmarks": {"who_saw": {"stories": 50}}}
    edit(study, only_tom | dict.fromkeys(["training.dpo", "grading", "probing", "stats"]) | {"tracking.mlflow": False})
    run(study, "snakemake", "report", HF_HUB_OFFLINE="0")
    (effect,) = tomflow.load_results(study).effects.filter(metric="both_right_likelihood").to_dicts()
    assert effect["score"] >= 0.75
    assert effect["moved"].startswith("ability")
