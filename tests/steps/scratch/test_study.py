"""A model that is made from nothing is then a model like any other."""

from contextlib import chdir

import pytest
from ruamel.yaml import YAML
from transformers import AutoModelForCausalLM

import tomflow
from studies import edit, run_here
from tomflow.commands.check import check_study
from tomflow.runtime.labels import Label
from tomflow.runtime.planning import load_plan
from tomflow.steps.export.package import package_checkpoint
from tomflow_core.errors import TomflowError

LESSON = {"data": "playroom", "steps": 120, "stories": 200, "where": {"kind": "memory"}}
SCRATCH = {"layers": 1, "width": 32, "batch_size": 8, "learning_rate": 0.01, "curriculum": [LESSON]}
STUDY = {
    "name": "made",
    "models": {"child": {"scratch": SCRATCH, "against": "tiny"}, "tiny": {"source": "tiny-random", "trained": False}},
    "training": {
        "sft": {"examples": 8, "epochs": 1},
        "arms": {"now": {"data": "playroom", "where": {"kind": "reality"}}},
    },
    "benchmarks": {
        kind: {"source": "playroom", "stories": 20, "where": {"kind": kind}} for kind in ("memory", "reality")
    },
    "tracking": {"mlflow": False},
}


@pytest.fixture
def plan(tmp_path):
    def planned(changes=None):
        YAML().dump(STUDY, tmp_path / "params.yaml")
        edit(tmp_path, changes or {})
        return load_plan()

    with chdir(tmp_path):
        yield planned


@pytest.mark.lengthy
def test_it_is_trained_tested_described_and_exported(plan, tmp_path):
    assert check_study(plan())
    done, results = run_here(tmp_path), tomflow.load_results(tmp_path)
    scores = results.scores.filter(checkpoint="child.base", metric="accuracy_likelihood")
    assert dict(scores.select("benchmark", "value").rows())["memory"] == 1
    assert dict(scores.select("benchmark", "value").rows())["reality"] < 0.7
    assert results.effects.filter(against="model")["same_source"].unique().to_list() == [True]
    (lesson,) = results.lessons.to_dicts()
    assert (lesson["questions"], lesson["n_stories"], lesson["n_examples"]) == ("with kind memory", 200, 200)
    assert lesson["last_loss"] < lesson["first_loss"] / 10

    methods = " ".join((tmp_path / "results/tables/methods.tex").read_text().split())
    assert "120 steps on the questions of 200 stories" in methods
    assert "with kind ``reality''" in methods
    assert "jordan2024muon" in (tmp_path / "results/tables/references.bib").read_text()

    package_checkpoint(done, Label(model="child"), tmp_path / "whole")
    package_checkpoint(done, Label(model="child", arm="now", stage="sft", seed=0), tmp_path / "adapter")
    for folder in ("whole", "adapter"):
        assert AutoModelForCausalLM.from_pretrained(tmp_path / folder).config.hidden_size == 32
        card = (tmp_path / folder / "README.md").read_text()
        assert "trained from random weights" in card
        assert "| Playroom | with kind memory | 120 |" in card
        assert ("only questions with kind reality" in card) == (folder == "adapter")


def test_its_curriculum_decides_all_that_descends_from_it(plan):
    before = {job.directory for job in plan().jobs.values()}

    def redone(changes):
        return {job.kind for job in plan(changes).jobs.values() if job.directory not in before}

    assert redone({"models.child.scratch.seed": 1}) >= {"scratch", "model", "sft", "replies"}
    assert not redone({"training.sft.epochs": 2, "local.jobs": 2}) & {"scratch", "model"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"source": "openai-community/gpt2"}, "Keep one"),
        ({"scratch": {}}, r"^params.yaml: models.child.scratch.curriculum is missing.$"),
        ({"format": "chat"}, "no chat template"),
        ({"adapter": "someone/adapter"}, "takes no `adapter`"),
        ({"scratch.heads": 3}, "multiple of twice its 3"),
        ({"scratch.curriculum": [LESSON | {"data": "figqa"}]}, "none of tomflow's generators"),
        ({"scratch.vocabulary": ["playrom"]}, "Did you mean playroom"),
    ],
)
def test_what_cannot_be_made_is_refused(plan, changes, message):
    with pytest.raises(TomflowError, match=message):
        plan({f"models.child.{key}": value for key, value in changes.items()})


def test_check_finds_a_lesson_without_questions(plan, capsys):
    assert not check_study(plan({"models.child.scratch.curriculum": [LESSON, LESSON | {"where": {"kind": "belif"}}]}))
    assert 'curriculum.1: No item of playroom has kind "belif". Did you mean belief?' in capsys.readouterr().out
