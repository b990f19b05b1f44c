"""The real DAG, on studies/smoke.yaml."""

import json
import re
import shutil
from pathlib import Path
from statistics import fmean

import polars as pl
import pytest
from mlflow import MlflowClient
from mlflow.utils.file_utils import local_file_uri_to_path

import tomflow
from browsing import item_scores, unpacked
from pages import Page
from studies import CHECKOUT, edit, manifests, new_study, one, rules_run, run, snakemake_logs
from tomflow.runtime.layout import STAGES
from tomflow_core.tables import read_table

pytestmark = pytest.mark.lengthy

CHECKPOINTS = ["tiny.base", "tiny.tom.sft.seed0", "tiny.tom.dpo.seed0"]
PUBLICATION = ["all", "publish", "record", "track"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("smoke") / "my study")
    folder.with_name("output").write_text(run(folder, "snakemake", "all").stdout)
    return folder


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def mlflow_runs(folder, which="run_name != 'findings'"):
    client = MlflowClient(*[f"sqlite:///{folder}/mlflow.db"] * 2)
    runs = client.search_runs([client.get_experiment_by_name("smoke").experiment_id], which)
    return client, sorted(runs, key=lambda run: run.info.start_time)


def test_the_manuals_picture_has_the_rules_of_the_study(finished):
    """`make dag` draws it again."""
    drawn = re.findall(r">(\w+)</text>", (CHECKOUT / "docs/dag.svg").read_text())
    rules = re.findall(r'label = "(\w+)"', run(finished, "snakemake", "all", "--forceall", "--rulegraph").stdout)
    assert set(rules) - set(drawn) == set()
    assert set(drawn) - set(rules) <= {"preflight", *PUBLICATION}  # A finished study needs none of these.


def test_the_tables_follow_from_the_verdicts(finished):
    results = tomflow.load_results(finished)
    assert results.scores["checkpoint"].unique(maintain_order=True).to_list() == CHECKPOINTS
    assert (len(results.scores), len(results.effects), len(results.probes)) == (3 * 8, 3 * 8, 3)
    metrics = json.loads((finished / "results/metrics.json").read_text())
    for row in results.scores.iter_rows(named=True):
        verdicts = read_table(one(finished, f"results/grade/{row['checkpoint']}.verdicts/*/verdicts.parquet"))
        scores = verdicts.filter(benchmark=row["benchmark"], metric=row["metric"])["score"]
        assert (row["value"], row["n_items"]) == (pytest.approx(scores.mean()), len(scores))
        published = metrics[row["checkpoint"]][row["benchmark"]][row["metric"]]
        assert published is None if row["withheld"] else row["ci_low"] <= published <= row["ci_high"]
    for row in results.effects.iter_rows(named=True):
        test = results.scores.filter(benchmark=row["benchmark"], metric=row["metric"])
        after, before = (
            test.filter(pl.col("checkpoint").str.starts_with(row[side])) for side in ("condition", "baseline")
        )
        assert row["effect"] == pytest.approx(after["value"].item() - before["value"].item())
        assert row["same_source"] == (row["benchmark"] == "belief_basics")


def test_the_browser_has_the_items_behind_every_effect(finished):
    data = unpacked((finished / "results/report/items.html").read_text())
    for row in tomflow.load_results(finished).effects.iter_rows(named=True):
        after, before = (
            item_scores(data, row["benchmark"], row["metric"], row[side]) for side in ("condition", "baseline")
        )
        assert fmean(after) - fmean(before) == pytest.approx(row["effect"], abs=1e-5)


def test_each_checkpoint_answers_with_its_own_weights(finished):
    replies = [read_table(one(finished, f"results/infer/{name}.replies/*/replies.parquet")) for name in CHECKPOINTS]
    assert len({str(table["logprobs"].to_list()) for table in replies}) == 3


def test_the_summary_ends_with_the_report(finished):
    lines = run(finished, "tomflow", "summary").stdout.splitlines()
    page = Page((finished / "results/report/index.html").read_text()).text
    assert lines[1].startswith("tiny-random was trained in one way: tom, on ")
    assert [line for line in lines[:-1] if line.strip("- ").removesuffix(": see the report.") not in page] == []
    assert "tiny.tom.dpo against the untrained model" in run(finished, "tomflow", "summary", "--tables").stdout
    assert lines[-1] == f"Report: {finished}/results/report/index.html"


def test_mlflow_shows_each_checkpoint(finished):
    client, (base, sft, dpo) = mlflow_runs(finished)
    assert [run.info.run_name for run in (base, sft, dpo)] == CHECKPOINTS
    assert [run.data.tags.get("parent_checkpoint") for run in (base, sft, dpo)] == [None, *CHECKPOINTS[:2]]
    assert dpo.data.tags["parent_run_id"] == sft.info.run_id
    assert (dpo.data.params["lora.rank"], dpo.data.params["dpo.beta"]) == ("4", "0.3")
    losses = read_table(one(finished, "results/train/*.sft/*/curves.parquet"))["loss"].to_list()
    assert [point.value for point in client.get_metric_history(sft.info.run_id, "loss")] == losses
    for row in tomflow.load_results(finished).scores.filter(stage="dpo").iter_rows(named=True):
        key = f"{row['benchmark']}/{row['metric']}"
        judged = row["metric"] == "rubric_score"  # The tiny judge fails its control.
        assert bool(row["withheld"]) == judged
        expected = (None, None) if judged else (row["value"], row["ci_low"])
        assert (dpo.data.metrics.get(key), dpo.data.metrics.get(f"{key}/ci_low")) == expected


def test_the_run_shows_its_stages_without_chatter_and_ends_with_the_summary_once(finished):
    progress, summary, rest = (
        finished.with_name("output").read_text().partition(run(finished, "tomflow", "summary").stdout)
    )
    assert (bool(summary), rest) == (True, "")
    assert sorted(re.findall(r"The stage (\w+) is done", progress)) == sorted(STAGES)
    others = [line for line in progress.splitlines() if line and not re.match(r"\[\d+:\d\d:\d\d\] |smoke: ", line)]
    assert [line.split()[:2] for line in others] == [["Using", "workflow"]]  # Printed before the Snakefile is read.
    assert "Finished jobid: 0 (Rule: all)" in min(snakemake_logs(finished)).read_text()


def test_mlflow_has_the_effects_and_the_report_and_nothing_withheld(finished):
    _, (findings,) = mlflow_runs(finished, "run_name = 'findings'")
    effects = tomflow.load_results(finished).effects
    for row in effects.iter_rows(named=True):
        key = f"effect/{row['benchmark']}/{row['metric']}/{row['condition']} vs {row['baseline']}"
        expected = (None, None) if row["withheld"] else (row["effect"], row["p_adjusted"])
        assert (findings.data.metrics.get(key), findings.data.metrics.get(f"{key}/p_adjusted")) == expected
    artifacts = Path(findings.info.artifact_uri)
    assert (artifacts / "report/index.html").read_bytes() == (finished / "results/report/index.html").read_bytes()
    assert [path.name for path in artifacts.rglob("*.html")] == ["index.html"]
    assert pl.read_csv(artifacts / "effects.csv")["effect"].is_null().to_list() == effects["withheld"].to_list()
    assert effects["withheld"].any()


@pytest.mark.slow
def test_a_registered_adapter_loads_with_peft_from_where_the_study_has_moved(finished, tmp_path):
    from peft import AutoPeftModelForCausalLM

    moved = shutil.copytree(finished, tmp_path / "50% étude")
    assert "Nothing to be done" in run(moved, "snakemake", "data").stdout
    client, runs = mlflow_runs(moved, "")
    assert all(Path(each.info.artifact_uri).is_relative_to(moved) for each in runs)
    folder = Path(local_file_uri_to_path(client.get_model_version_download_uri(f"smoke.{CHECKPOINTS[2]}", "1")))
    model = AutoPeftModelForCausalLM.from_pretrained(folder)
    assert Path(model.peft_config["default"].base_model_name_or_path).is_relative_to(moved)
    weights = "adapter_model.safetensors"
    assert (folder / weights).read_bytes() == one(moved, f"results/train/*.dpo/*/adapter/{weights}").read_bytes()
    assert (folder.is_relative_to(moved), CHECKPOINTS[2] in (folder / "README.md").read_text()) == (True, True)


def test_a_second_run_does_nothing_whatever_the_times_say(study):
    shutil.rmtree(study / ".snakemake")
    for path in study.glob("results/data/*/*/*"):
        path.touch()
    assert "Nothing to be done" in run(study, "snakemake", "all").stdout


@pytest.mark.slow
def test_another_confidence_reruns_only_statistics_and_going_back_only_publishes(study):
    before, page = tomflow.load_results(study).scores, (study / "results/report/index.html").read_bytes()
    edit(study, {"stats.confidence": 0.8})
    assert rules_run(run(study, "snakemake", "all")) == sorted(["estimates", "item_scores", "page", *PUBLICATION])
    after = tomflow.load_results(study).scores
    assert after["value"].equals(before["value"])
    assert (after["ci_high"] - after["ci_low"] < before["ci_high"] - before["ci_low"]).all()
    assert len(mlflow_runs(study)[1]) == 3
    _, (findings,) = mlflow_runs(study, "run_name = 'findings'")
    assert Path(findings.info.artifact_uri, "report/index.html").read_bytes() != page

    edit(study, {"stats.confidence": 0.95})
    assert rules_run(run(study, "snakemake", "all")) == PUBLICATION
    assert (study / "results/report/index.html").read_bytes() == page


@pytest.mark.slow
def test_a_new_arm_trains_only_itself_and_old_replies_are_not_judged_again(study):
    before = manifests(study)
    shutil.rmtree(study / "work")  # As in a fresh clone: the results alone must refill the cache.
    edit(study, {"training.arms.logic": {"data": "deduction", "dpo": False}, "probing": None})
    run(study, "snakemake", "all")
    after = manifests(study)
    assert before.items() <= after.items()
    new = {path.parent.name: json.loads(text) for path, text in after.items() if path not in before}
    costly = [name for name, manifest in new.items() if manifest["kind"] in ("sft", "dpo", "replies")]
    assert sorted(costly) == ["tiny.logic.seed0.sft", "tiny.logic.sft.seed0.replies"]
    assert new["tiny.judgments"]["facts"]["computed"] <= 6 < new["tiny.judgments"]["facts"]["requests"]
    assert set(tomflow.load_results(study).effects["arm"]) == {"tom", "logic"}


@pytest.mark.slow
def test_dvc_has_recorded_the_results_and_repro_follows_a_change(study):
    before = manifests(study)
    assert list(json.loads(run(study, "dvc", "status", "--json").stdout)) == ["data", "summary"]  # They always run.
    edit(study, {"stats.confidence": 0.9})
    assert rules_run(run(study, "dvc", "repro")) == [
        "estimates",
        "item_scores",
        "page",
        "publish",
        "report",
        "stats",
        "track",
    ]
    assert before.items() <= manifests(study).items()
    assert "90% intervals" in (study / "results/report/index.html").read_text()


@pytest.mark.slow
def test_a_damaged_result_is_never_published_and_can_be_repaired(study):
    table = (study / "results/tables/scores.csv").read_text()
    path = one(study, "results/grade/tiny.base.verdicts/*/verdicts.parquet")
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:100])
    (study / "results/tables/scores.csv").unlink()
    done = run(study, "snakemake", "all", check=False)
    assert done.returncode
    assert "has changed since it was written. Nothing was published" in done.stdout
    assert run(study, "tomflow", "verify", check=False).returncode == 1
    run(study, "tomflow", "verify", "--repair")
    assert rules_run(run(study, "snakemake", "all")) == sorted(
        ["verdicts", "estimates", "item_scores", "page", "browser", *PUBLICATION]
    )
    assert (study / "results/tables/scores.csv").read_text() == table


def test_a_result_made_from_other_bytes_is_found(study):
    path = one(study, "results/stats/*.estimates/*/manifest.json")
    manifest = json.loads(path.read_text())
    manifest["inputs"]["verdicts/tiny.base"] = "what an earlier run wrote"
    path.chmod(0o644)
    path.write_text(json.dumps(manifest))
    done = run(study, "tomflow", "verify", check=False)
    assert "was made from other bytes than tiny.base.verdicts now holds" in done.stdout
    assert "3 results cannot be trusted" in done.stdout
