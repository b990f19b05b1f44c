"""Probes and steering on a tiny trained model, and the two studies of subtext."""

import html
import json
import re
import shutil
from contextlib import chdir
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from mlflow import MlflowClient

import invoking
import tomflow
from pages import Page
from services import service
from sources import write_phrases, write_tomstories
from studies import edit, manifest, new_study, one, run, run_here
from tomflow.runtime import bundle
from tomflow.runtime.planning import load_plan
from tomflow.steps.infer.engines import checkpoint_of
from tomflow.steps.report.track import sync_study
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import file_digest
from tomflow_core.tables import read_table
from tomflow_data.download import fetch
from tomflow_data.sources import TOMSTORIES, pinned_files
from tomflow_models.residuals import steered

pytestmark = pytest.mark.slow

STUDY = """
name: steered
models: {tiny: {source: tiny-random}}
training:
  lora: {rank: 2}
  sft: {examples: 8, epochs: 1, learning_rate: 1e-2}
  arms: {tom: {data: belief_basics}}
benchmarks:
  subtext: {stories: 12, shuffles: 2}
  held_out: {source: subtext, where: {split: val}, stories: 3}
probing:
  folds: 2
  tasks: {answer: {benchmark: subtext, label: answer_position, by: variant}}
  steering:
    vignettes: subtext
    layer: 1
    coefficients: [0.000001, 0.000002, 5]
    doses: [1, 2000000]
    stories: 3
    max_tokens: 12
    benchmarks: [held_out]
    evaluate: [contrast_plus, contrast_minus, random_plus]
"""


@pytest.fixture(scope="module")
def judge():
    """It likes just what the unsteered models write, and so needs a first run to learn that."""
    liked = set()

    def respond(call):
        text = re.search("<text>(.*)</text>", call.prompt, re.DOTALL)[1]
        return f"Score: {8 if text in liked else 1}"

    with service(respond) as server:
        yield {"source": "judge", "api": {"base_url": server.url}}, liked


@pytest.fixture(scope="module")
def folder(tmp_path_factory, judge):
    folder = tmp_path_factory.mktemp("steered")
    (folder / "params.yaml").write_text(STUDY)
    edit(folder, {"grading.judge": judge[0]})
    run_here(folder)
    blind = tomflow.load_results(folder)
    assert set(blind.directions["basis"]) == {"blind_judge"}
    assert "The coherence search says nothing there" in Page(blind.report.read_text()).text
    for path in folder.glob("results/probe/*.sweep/*/texts.parquet"):
        judge[1].update(html.escape(text, quote=False) for text in read_table(path).filter(coefficient=0)["text"])
    edit(folder, {"grading.judge.revision": "taught"})
    run_here(folder)
    return folder


def test_the_search_stops_where_the_text_changes_and_doses_move_the_scenes(folder):
    results = tomflow.load_results(folder)
    assert set(results.directions.select("coefficient", "basis").rows()) == {(0.000002, "search")}
    assert results.directions.filter(direction="masked")["cosine_with_contrast"].max() < 0.999
    doses = results.doses.filter(against="unsteered", measure="repetition")
    assert len(doses) == 2 * 3 * 4
    assert set(doses.filter(pl.col("dose").abs() == 1)["effect"]) == {0}
    scenes = read_table(
        max(folder.glob("results/probe/tiny.base.scenes/*/scenes.parquet"), key=lambda p: p.stat().st_mtime)
    )
    assert scenes.filter(dose=2000000)["text"].n_unique() > 3
    assert not set(scenes.filter(dose=2000000)["text"]) & set(scenes.filter(dose=0)["text"])
    text = Page(results.report.read_text()).text
    assert "Sample texts of tiny-random with tom (SFT)" in text
    assert "The coherence search says nothing there" not in text
    methods = (folder / "results/tables/methods.tex").read_text(encoding="utf-8")
    assert "was steered at layer 1, with the coefficient 2e-06." in methods
    assert "predicted the position of the right option" in methods
    entries = (folder / "results/tables/references.bib").read_text(encoding="utf-8")
    assert all(key in entries for key in ("alain2017understanding", "rimsky2024steering", "subbiah-tomstories"))
    drawn = {path.stem for path in folder.glob("results/report/figures/*.pdf")}
    assert {"probes.answer", "map.answer", "coherence", "doses.tiny.base", "doses.tiny.tom.sft"} <= drawn


def test_answer_steers_a_checkpoint_as_the_study_did_and_export_refuses_it(folder):
    with chdir(folder):
        plan, name = load_plan(), "tiny.tom.sft.contrast_minus.seed0"
        steering = checkpoint_of(plan, plan.jobs[f"{name}.replies"]).steering
        (folder / "one.csv").write_text("question,option_a,option_b,answer\nWho?,Kim,Lee,Kim\n")
        with patch("tomflow_models.transformers_backend.steered", wraps=steered) as hook:
            invoking.tomflow("answer", "one.csv", "--checkpoint", name)
        assert steering
        assert hook.call_args.args[1] == steering
        with pytest.raises(TomflowError, match=r"is steered.*Export tiny\.tom\.sft\.seed0"):
            invoking.tomflow("export", name, "out")


def test_a_steered_checkpoint_gets_its_vector_and_is_scored_like_any_other(folder):
    with chdir(folder):
        plan = load_plan()
        plus, minus = (
            checkpoint_of(plan, plan.jobs[f"tiny.tom.sft.contrast_{sign}.seed0.replies"]) for sign in ("plus", "minus")
        )
        shifts = plan.jobs["tiny.tom.sft.seed0.shifts"].directory / "shifts"
        towards, norm = np.load(shifts / "plain.npy")[:, 0].mean(axis=0), np.load(shifts / "norms.npy")[0]
        sync_study(plan, print)
    assert plus.adapter
    np.testing.assert_allclose(plus.steering.vector, 0.000002 * norm * towards / np.linalg.norm(towards), rtol=1e-3)
    assert minus.steering.vector == tuple(-each for each in plus.steering.vector)
    results = tomflow.load_results(folder)
    assert set(results.scores.drop_nulls("steering")["benchmark"]) == {"held_out"}
    assert set(
        results.steered.filter(pl.col("condition").str.contains("sft")).select("condition", "baseline").rows()
    ) == {
        ("tiny.tom.sft.contrast_plus", "tiny.tom.sft"),
        ("tiny.tom.sft.contrast_plus", "tiny.tom.sft.random_plus"),
        ("tiny.tom.sft.contrast_minus", "tiny.tom.sft"),
        ("tiny.tom.sft.random_plus", "tiny.tom.sft"),
    }
    assert set(results.effects["condition"]) == {"tiny.tom.sft"}
    runs = MlflowClient(f"sqlite:///{folder}/mlflow.db").search_runs(["1"], "params.steering = 'contrast_plus'")
    assert {run.data.tags["parent_checkpoint"] for run in runs} == {"tiny.base", "tiny.tom.sft.seed0"}
    assert all("held_out/implicit_likelihood" in run.data.metrics for run in runs)


def test_a_random_model_gives_no_probe_finding(folder):
    results = tomflow.load_results(folder)
    assert results.layers.filter(checkpoint="tiny.base")["level"].to_list() == [
        None,
        "conflicted",
        "explicit",
        "implicit",
    ]
    assert not results.layers["found"].any()
    assert results.representations["metric"].to_list() == [
        f"{name}_likelihood" for name in ("implicit", "description", "explicit", "implicit")
    ]


def test_other_probe_settings_or_another_lexicon_run_no_model(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "words.csv").write_text("word,valence\nthe,1\n")
    edit(copy, {"probing.penalty": 1, "probing.tasks.answer.label": "type", "probing.steering.lexicon": "words.csv"})
    with chdir(copy):
        kinds = {job.kind for job in load_plan().pending()}
    assert kinds == {"probes", "baselines", "lexicon", "estimates", "item_scores", "page"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"probing.steering.benchmarks": ["subtext"]}, "from which the direction is taken"),
        ({"probing.steering.vignettes": "held_out"}, "needs stories with `split` train"),
        ({"probing.steering.layer": 3}, "layer is 3, and the model has 2 layers"),
        ({"probing.steering.layer": "anwser"}, "neither a number nor one of its `tasks`"),
        ({"probing.steering.models": ["tini"]}, "Did you mean tiny"),
        ({"probing.steering.coefficient": None}, "the coherence search needs a judge"),
        (
            {"benchmarks.new": {"source": "subtext", "private": True, "written_by": {"model": "tiny"}}},
            "cannot be private",
        ),
        (
            {"benchmarks.new": {"source": "subtext", "written_by": {"model": "tiny", "family": "f"}}},
            "under models.tiny",
        ),
        ({"benchmarks.subtext.private": True}, "cannot rest on a private benchmark"),
        ({"probing.indicators": {"benchmarks": ["subtext"]}}, r"Name one in grading\.embedder"),
        ({"probing.tasks.answer.where": {"variant": "implict"}}, "Did you mean implicit"),
        ({"benchmarks.new": {"source": "figqa", "written_by": {"model": "tiny"}}}, "must be subtext or subtext_open"),
        (
            {"benchmarks.new": {"source": "subtext", "written_by": {"model": "tiny", "triples": 1, "max_tokens": 2}}},
            r"No draft passed the checks \(3 implicit: cut off",
        ),
    ],
)
def test_a_study_that_cannot_run_says_why(changes, message, tmp_path):
    (tmp_path / "params.yaml").write_text(STUDY)
    edit(tmp_path, {"training": None, "probing.steering.coefficient": 1})
    edit(tmp_path, changes)
    with pytest.raises(TomflowError, match=message):
        run_here(tmp_path)


def test_the_cluster_study_plans_and_runs_with_a_tiny_model_on_made_up_files(tmp_path, monkeypatch):
    monkeypatch.setenv("TOMFLOW_MIRROR", str(tmp_path / "mirror"))
    vignettes = write_tomstories(tmp_path / "mirror/tomstories", 12) / "tomstories_vignettes/implicit_vignettes.json"
    write_phrases(tmp_path / "mirror/tomstories_phrases")
    shutil.copy(bundle.studies()["tomstories"], tmp_path / "params.yaml")
    with chdir(tmp_path):
        plan = load_plan()
    assert [len(plan.of_kind(kind)) for kind in ("vignettes", "phrases", "probes", "scenes")] == [3, 13, 13, 7]
    engines = {job.name: job.uses_vllm for job in plan.of_kind("replies")}
    assert [engines[f"phi4.base{push}"] for push in ("", ".zero", ".masked_plus")] == [True, False, False]

    tiny = {"source": "tiny-random"}
    changes = {
        "models": {"phi4": tiny},
        "inference": None,
        "grading": {"judge": tiny, "embedder": tiny, "max_unjudged": 1},
    }
    changes |= {f"benchmarks.by_{name}": None for name in ("llama", "qwen", "gemma")}
    changes |= {f"{key}.max_tokens": 4 for key in ("benchmarks.choice", "benchmarks.open", "benchmarks.open_judged")}
    changes |= {"benchmarks.probed.stories": None, "benchmarks.held_out.stories": 2, "probing.folds": 2}
    changes |= {"probing.steering.models": None, "probing.steering.max_tokens": 2, "probing.indicators.max_tokens": 4}
    edit(tmp_path, changes | {"probing.steering.coefficients": [0.5]})
    run_here(tmp_path)
    results = tomflow.load_results(tmp_path)
    assert set(results.scores.filter(benchmark="open").select("value", "n_items", "n_truncated").rows()) == {
        (None, 0, 12)
    }
    assert results.regression["beta"].count() == 0
    text = Page(results.report.read_text()).text
    assert "There is no regression on shared phrases for choice [ToMStories]. Too few models: it needs 8" in text
    assert f"implicit_vignettes.json had the SHA-256 {file_digest(vignettes)[:16]}" in text

    # The first download's hash stands for the checksum that nobody has published.
    (pinned,) = (file for file in pinned_files(TOMSTORIES) if "implicit" in file.path)
    vignettes.write_text(json.dumps({}))
    one(tmp_path, "work/downloads/files/tomstories/*/implicit_vignettes.json").unlink()
    with pytest.raises(TomflowError, match="has the wrong checksum"):
        fetch(pinned, tmp_path / "work/downloads/files/tomstories")


@pytest.mark.slow
def test_the_cpu_study_runs_under_snakemake_with_a_tiny_model(tmp_path):
    folder, tiny = new_study(tmp_path / "study", "subtext"), {"source": "tiny-random"}
    changes = {"models": {"m": tiny}, "grading": {"judge": tiny, "embedder": tiny}, "tracking.mlflow": False}
    changes |= {
        "benchmarks.open": None,
        "benchmarks.written": None,
        "benchmarks.lettered.stories": 12,
        "benchmarks.subtext.stories": 4,
    }
    changes |= {"probing.steering.models": None, "probing.steering.evaluate": ["contrast_plus"], "probing.folds": 2}
    changes |= {"probing.steering.max_tokens": 4, "probing.indicators": {"benchmarks": ["subtext"], "max_tokens": 4}}
    edit(folder, changes)
    run(folder, "snakemake", "all")
    assert manifest(folder, "m.base.strength")["facts"]["coefficient"] == 0.2
    assert "A steered model's score clearly differs" in run(folder, "tomflow", "summary").stdout
    assert "Nothing to be done" in run(folder, "snakemake", "all").stdout
