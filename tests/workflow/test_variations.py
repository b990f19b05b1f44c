"""Studies of other shapes than the smoke study's."""

import json
import re

import pytest

import tomflow
from servers import serving
from studies import edit, new_study, run, run_here
from tomflow_core.errors import TomflowError

pytestmark = pytest.mark.lengthy


@pytest.mark.slow
def test_a_study_without_training_only_evaluates_and_outlives_its_tracking_server(tmp_path):
    study = new_study(tmp_path / "study")
    edit(study, {"training": None, "probing": None, "grading": None, "benchmarks": {"deduction": {"stories": 1}}})
    with serving(400) as address:
        assert "MLflow was not updated" in run(study, "snakemake", "all", MLFLOW_TRACKING_URI=address).stdout
    results = tomflow.load_results(study)
    assert results.scores.select("checkpoint", "metric", "n_items", "ci_low").rows() == [
        ("tiny.base", f"{metric}_likelihood", 1, None) for metric in ("accuracy", "gold_share")
    ]
    assert results.effects.is_empty()
    assert "p_adjusted" in results.effects.columns
    tables = run(study, "tomflow", "summary", "--tables").stdout
    assert re.search(r"tiny.base +deduction +likelihood +[01].000 +undefined", tables)
    assert "Nothing was trained in this study." in run(study, "tomflow", "summary").stdout


def test_examples_that_are_too_long_are_counted(tmp_path):
    study = new_study(tmp_path / "study")
    small = {"probing": None, "grading": None, "benchmarks": {"deduction": {"stories": 2}}, "training.dpo": None}
    edit(study, small | {"training.sft.max_length": 150})
    run_here(study)
    (path,) = study.glob("results/train/*/*/manifest.json")
    manifest = json.loads(path.read_text())
    (dropped,) = manifest["dropped"].values()
    assert manifest["facts"]["given"] == manifest["facts"]["trained"] + dropped == 32
    assert 0 < dropped < 32
    assert not list(study.glob("work/train/*"))


def test_a_judge_that_gives_no_labels_fails_the_stage(tmp_path):
    study = new_study(tmp_path / "study")
    changes = {"training": None, "probing": None, "benchmarks": {"metaphors": {"stories": 4, "max_tokens": 4}}}
    edit(study, changes | {"grading.min_label_probability": 0.5})
    with pytest.raises(TomflowError, match="free answers could not be judged"):
        run_here(study)
    assert not (study / "results/report/index.html").exists()
