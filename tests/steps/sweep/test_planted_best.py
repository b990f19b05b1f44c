"""A real sweep on the tiny model, with a learning rate that is far too small, one that works and one that diverges."""

import html
import json
import math
import shutil
from contextlib import chdir

import polars as pl
import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from studies import edit, run_here
from tomflow.commands.check import check_study
from tomflow.runtime import runner
from tomflow.runtime.integrity import find_faults
from tomflow.runtime.planning import load_plan
from tomflow.steps.export.checkpoints import find_checkpoint
from tomflow.steps.export.package import package_checkpoint
from tomflow.steps.report.track import _run
from tomflow.steps.stats.plan import labels_of
from tomflow.steps.sweep.split import split_of
from tomflow.steps.sweep.used import as_trained
from tomflow_core.errors import TomflowError
from tomflow_core.store import read_manifest

pytestmark = pytest.mark.slow

SMALL, RIGHT, HUGE = 1e-12, 1e-2, 1e30
STUDY = {
    "name": "swept",
    "models": {"tiny": {"source": "tiny-random"}},
    "training": {
        "arms": {"tom": {"data": "./keys.csv"}, "noise": {"data": "./keys.csv", "labels": "permuted", "dpo": False}},
        "sft": {"examples": "all", "epochs": 1, "batch_size": 4},
        "dpo": {"examples": "all", "epochs": 1, "accumulation": 1},
        "sweep": {"sft": {"learning_rate": [SMALL, RIGHT, HUGE]}, "dpo": {"learning_rate": [SMALL, 1e-3]}},
    },
    "benchmarks": {"implicature": {"stories": 2}},
    "tracking": {"mlflow": False},
}
ROWS = "story,question,answer,rejected\n" + "".join(
    f"Kim has {n} keys.,Where is the {thing}?,the {place},a room\n"
    for n in range(12)
    for thing, place in (("key", "box"), ("ball", "basket"))
)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept")
    (folder / "params.yaml").write_text(json.dumps(STUDY))
    (folder / "keys.csv").write_text(ROWS)
    run_here(folder)
    return folder


@pytest.fixture
def plan(study, monkeypatch):
    monkeypatch.chdir(study)
    return load_plan()


def trials(folder, stage):
    table = pl.read_csv(folder / "results/tables/sweep.csv").filter(stage=stage)
    return {row["learning_rate"]: row for row in table.to_dicts()}


def test_the_planted_rate_wins_and_the_diverged_one_is_shown(study):
    found = trials(study, "sft")
    assert {rate: (row["chosen"], row["diverged"]) for rate, row in found.items()} == {
        SMALL: (False, False),
        RIGHT: (True, False),
        HUGE: (False, True),
    }
    assert found[SMALL]["gap"] == pytest.approx(found[SMALL]["loss"] - found[RIGHT]["loss"])
    assert found[SMALL]["ci_low"] > 0
    assert [found[RIGHT][key] for key in ("n_trained", "n_held_out", "n_stories", "used_by")] == [
        18,
        6,
        3,
        "tom, noise",
    ]
    page = html.unescape((study / "results/report/index.html").read_text())
    assert "with learning rate 0.01. The runner-up, with learning rate 1e-12, was higher by" in page
    assert "1 of the trials diverged" in page
    assert "DPO of tiny-random in the arm tom, the sweep chose the highest learning rate" in page
    assert "SFT of tiny-random in the arm tom, the sweep chose" not in page
    assert not list(study.glob("results/train/*.trial/*/adapter"))


def test_training_and_all_that_reports_it_have_the_chosen_values(plan, study, tmp_path):
    for arm in ("tom", "noise"):
        job = plan.jobs[f"tiny.{arm}.seed0.sft"]
        assert pl.read_parquet(job.directory / "curves.parquet")["learning_rate"].max() == pytest.approx(RIGHT)
        manifest = read_manifest(job.directory)
        assert (manifest.settings["sft"]["learning_rate"], manifest.facts["trained"]) == (RIGHT, 24)
        assert as_trained(plan, plan.study, "tiny").training.recipe(arm).sft.learning_rate == RIGHT
    (label,) = (each for each in labels_of(plan) if each.stage == "dpo")
    tracked = _run(plan, label).settings
    assert (tracked["sft"]["learning_rate"], tracked["dpo"]["learning_rate"]) == (RIGHT, 1e-3)
    package_checkpoint(plan, label, tmp_path)
    card = (tmp_path / "README.md").read_text()
    assert f"| `sft.learning_rate` | {RIGHT} |" in card
    assert "chosen by a sweep" in card
    methods = (study / "results/report/index.html").read_text()
    assert "rate of 0.01" in methods
    assert "rate of 0.0002" not in methods


def test_a_stand_in_is_never_reported_or_trained_with(study, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(study, tmp_path / "study"))
    choice = load_plan().jobs["tiny.tom.sft.choice"].directory
    hidden, plan = choice.rename(tmp_path / "choice"), load_plan()
    job = plan.jobs["tiny.tom.seed0.sft"]
    assert job.settings["sft"]["learning_rate"] == HUGE
    package_checkpoint(plan, find_checkpoint(plan, "tiny.tom.sft"), tmp_path / "out")
    assert f"| `sft.learning_rate` | {RIGHT} |" in (tmp_path / "out/README.md").read_text()
    # A cluster's shared disk may show the choice only once the job has begun.
    monkeypatch.setattr(runner, "_prepare_machine", lambda *_: hidden.rename(choice))
    shutil.rmtree(job.directory)
    runner.run_job(plan, job, lambda *_: None)
    assert pl.read_parquet(job.directory / "curves.parquet")["learning_rate"].max() == pytest.approx(RIGHT)


@pytest.mark.parametrize("stage", ["sft", "dpo"])
def test_a_trial_that_learns_nothing_has_the_plain_loss_of_its_start(plan, study, stage):
    folder = plan.jobs["tiny.model"].directory / "weights"
    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    if stage == "dpo":
        model = PeftModel.from_pretrained(model, plan.jobs["tiny.tom.trial_start"].directory / "adapter")

    @torch.no_grad()
    def loss(prompt, answer):
        ids, start = [*tokenizer(prompt + answer).input_ids, tokenizer.eos_token_id], len(tokenizer(prompt).input_ids)
        mean = float(model(torch.tensor([ids]), labels=torch.tensor([[-100] * start + ids[start:]])).loss)
        return mean if stage == "sft" else mean * (len(ids) - start)

    def criterion(each):
        chosen = loss(each.prompt, each.chosen)
        return chosen if stage == "sft" else math.log1p(math.exp(chosen - loss(each.prompt, each.rejected)))

    row = trials(study, stage)[SMALL]
    scored = [each for story in split_of(plan, plan.jobs[f"{row['trial']}.trial"]).scored for each in story]
    assert row["loss"] == pytest.approx(sum(map(criterion, scored)) / len(scored), rel=1e-3)


def test_a_value_that_loses_costs_its_trial_and_nothing_else(study, tmp_path, monkeypatch, capsys):
    from tomflow.steps.train import jobs

    folder, trained, train = shutil.copytree(study, tmp_path / "study"), [], jobs._train
    monkeypatch.setattr(jobs, "_train", lambda task, *rest: (trained.append(task.job.kind), train(task, *rest)))
    monkeypatch.setenv("SLURM_CONF", "/dev/null")
    edit(folder, {"training.sweep.sft.learning_rate": [SMALL, 1e-6, RIGHT, HUGE]})
    monkeypatch.chdir(folder)
    assert check_study(load_plan())
    assert "4 trials will choose sft.learning_rate for tiny.tom" in capsys.readouterr().out
    plan = run_here(folder)
    assert trained == ["trial"]
    assert {read_manifest(job.directory).facts["computed"] for job in plan.of_kind("replies")[1:]} == {0}
    assert len(trials(folder, "sft")) == 4
    assert not find_faults(plan)


def test_another_winner_is_trained_anew_and_no_winner_stops_the_study(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "study")
    fewer = {"training.dpo": None, "training.sweep.dpo": None, "training.arms.noise": None}
    edit(folder, fewer | {"training.sweep.sft.learning_rate": [SMALL, 1e-3]})
    job = run_here(folder).jobs["tiny.tom.seed0.sft"]
    with chdir(folder):
        assert pl.read_parquet(job.directory / "curves.parquet")["learning_rate"].max() == pytest.approx(1e-3)
    edit(folder, {"training.sweep.sft.learning_rate": [HUGE, 2 * HUGE]})
    with pytest.raises(TomflowError, match=r"All 2 trials of SFT for tiny\.tom diverged"):
        run_here(folder)
