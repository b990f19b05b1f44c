"""DVC over the DAG, with a folder as the remote."""

import json
import shutil

import pytest
from mlflow import MlflowClient

import tomflow
from studies import SMALL, commit, edit, manifests, new_study, one, outcome, rules_run, run
from tomflow_models.tiny import build_tiny_model

pytestmark = pytest.mark.slow
REPORT = "results/report/index.html"
MORE_STORIES = "benchmarks.implicature.stories=9"


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("dvc") / "study")
    build_tiny_model(folder / "model")
    edit(folder, SMALL | {"models.tiny.source": "./model", "tracking.mlflow": False})
    run(folder, "snakemake", "all")
    commit(folder)
    return folder


@pytest.fixture
def study(committed, tmp_path):
    return shutil.copytree(committed, tmp_path / "study")


def made(study, before):
    after = manifests(study)
    assert before.items() <= after.items()
    return sorted(json.loads(after[path])["kind"] for path in after.keys() - before.keys())


def scores(study):
    accuracies = tomflow.load_results(study).scores.filter(metric="accuracy_likelihood")
    return dict(accuracies.select("checkpoint", "value").rows())


def test_repro_after_snakemake_recomputes_nothing_and_the_cache_holds_links(committed, study):
    assert one(committed, "results/train/*/*/adapter/*.safetensors").stat().st_nlink == 2
    done = run(study, "dvc", "repro")
    assert (rules_run(done), done.stdout.count("Running stage")) == ([], 2)  # The data and the summary.
    assert done.stdout.count(run(study, "tomflow", "summary").stdout) == 1
    assert run(study, "git", "status", "--porcelain").stdout == ""


@pytest.mark.parametrize("change", [{"probing.folds": 3}, {"training.sft.save_steps": 1}, {"tracking": None}])
def test_every_stage_notices_a_key_that_is_new_or_gone(study, change):
    edit(study, change)
    assert len(json.loads(run(study, "dvc", "status", "--json").stdout)) == 8


def test_repro_follows_a_changed_model_folder_there_and_back_and_stops_at_a_stage(study):
    before, report = manifests(study), (study / REPORT).read_bytes()
    build_tiny_model(study / "model", seed=1)
    run(study, "dvc", "repro", "train")
    assert made(study, before) == ["model", "sft"]
    assert (study / REPORT).read_bytes() == report
    edit(study, {"stages.summary": None}, "dvc.yaml")  # As the first release wrote it.
    said = run(study, "dvc", "repro").stdout
    assert ("Running stage 'probe'" in said, "WARNING" in said, said.count("\nReport: ")) == (True, False, 1)
    assert made(study, before) == [
        "browser",
        "estimates",
        "item_scores",
        "model",
        "page",
        "replies",
        "replies",
        "sft",
        "verdicts",
        "verdicts",
    ]
    assert (study / REPORT).read_bytes() != report
    assert all(path.stat().st_nlink == 2 for path in study.glob("results/train/*/*/adapter/*.safetensors"))

    build_tiny_model(study / "model", seed=0)
    assert rules_run(run(study, "dvc", "repro")) == ["probe", "publish", "report"]  # Of these, only one does any work.
    assert (study / REPORT).read_bytes() == report


def test_a_clone_that_pulls_has_nothing_to_do_and_can_go_back_a_commit(study, tmp_path):
    run(study, "dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    first, report = commit(study), (study / REPORT).read_bytes()
    run(study, "dvc", "push")
    edit(study, {"stats.confidence": 0.8, "tracking.mlflow": True})
    run(study, "snakemake", "all")
    commit(study)
    run(study, "dvc", "push")

    clone = tmp_path / "clone"
    run(tmp_path, "git", "clone", study, clone)
    run(clone, "dvc", "pull")
    assert "Nothing to be done" in run(clone, "snakemake", "all").stdout
    assert rules_run(run(clone, "dvc", "repro")) == []
    assert outcome(clone) == outcome(study)
    assert "MLflow is up to date" in run(clone, "tomflow", "sync").stdout
    assert (clone / "mlflow.db").exists()

    run(clone, "git", "checkout", first)
    run(clone, "dvc", "pull")
    run(study, "git", "checkout", first)
    run(study, "dvc", "checkout")
    assert (clone / REPORT).read_bytes() == (study / REPORT).read_bytes() == report
    assert "Nothing to be done" in run(study, "snakemake", "all").stdout


def experiment_metrics(study, name):
    shown = json.loads(run(study, "dvc", "exp", "show", "--json").stdout.splitlines()[-1])
    (found,) = [entry for commit in shown for entry in commit.get("experiments") or [] if entry["name"] == name]
    metrics = found["revs"][0]["data"]["metrics"]["results/metrics.json"]["data"]
    return {key: value["implicature"]["accuracy_likelihood"] for key, value in metrics.items() if key != "format"}


def test_an_experiment_gives_its_own_numbers_and_keeps_unrecorded_training(study):
    old, recorded = scores(study), manifests(study)
    edit(study, {"training.arms.logic.data": "deduction", "tracking.mlflow": True})
    run(study, "snakemake", "train")  # Which DVC does not hear of.
    registered = {each.name for each in MlflowClient(f"sqlite:///{study}/mlflow.db").search_model_versions()}
    assert registered == {"smoke.tiny.tom.sft.seed0", "smoke.tiny.logic.sft.seed0"}
    edit(study, {"tracking.mlflow": False})
    before = manifests(study)
    # The gate's new result is for the old benchmark, so the experiment has no use for it.
    (unused,) = [path for path in before.keys() - recorded.keys() if path.parts[2] == "study.overlap"]
    del before[unused]
    run(study, "dvc", "exp", "run", "--name", "more", "-S", MORE_STORIES)
    assert "sft" not in made(study, before)
    new = scores(study)
    assert set(tomflow.load_results(study).scores["n_items"]) == {18}
    assert experiment_metrics(study, "more") == new

    diff = json.loads(run(study, "dvc", "metrics", "diff", "--all", "--json").stdout)["results/metrics.json"]
    for name, value in new.items():
        row = diff[f"{name}.implicature.accuracy_likelihood"]
        assert (row["old"], row["new"]) == (old.get(name), value)


def test_a_temporary_experiment_leaves_the_folder_alone_and_nothing_is_trained_twice(study, tmp_path):
    storage = {"TOMFLOW_STORAGE": tmp_path / "scratch"}
    assert "Nothing to be done" in run(study, "snakemake", "all", **storage).stdout
    before, old = manifests(study), outcome(study)
    settings = ("-S", MORE_STORIES, "-S", "training.sft.epochs=6")
    run(study, "dvc", "exp", "run", "--temp", "--name", "longer", *settings, **storage)
    assert (manifests(study), outcome(study)) == (before, old)

    edit(study, {"benchmarks.implicature.stories": 9, "training.sft.epochs": 6})
    assert not {"sft", "replies"} & set(rules_run(run(study, "snakemake", "all", **storage)))
    assert experiment_metrics(study, "longer") == scores(study)
    assert set(tomflow.load_results(study).scores["n_items"]) == {18}
    for path in ("results", "work", ".dvc/cache"):
        assert (study / path).resolve().is_relative_to(tmp_path / "scratch")
