"""Steering along a label, from the study file to the report."""

from pathlib import Path

import pytest

import tomflow
from small_studies import make, planned, write
from studies import run_here
from tomflow.runtime.planning import load_plan
from tomflow.runtime.preflight import preflight
from tomflow.steps.flips.jobs import split_of, token_counts
from tomflow.steps.flips.plan import FlipsSpec
from tomflow.steps.infer.checks import encoder_of
from tomflow_core.errors import TomflowError

STUDY = """
name: lamps
models: {tiny: {source: tiny-random}}
training:
  lora: {rank: 8}
  sft: {examples: all, epochs: 3, learning_rate: 1e-2}
  arms: {taught: {data: taught.csv}}
benchmarks: {lamps: {source: lamps.csv, options: text}}
probing:
  checkpoints: [tiny.base]
  baselines: false
  folds: 2
  tasks: {lamp: {benchmark: lamps, label: lamp}}
  steer_along:
    lamp: {checkpoints: [tiny.base, tiny.taught.sft], choosing_stories: 6, tokens: [1], starts: [own]}
tracking: {mlflow: false}
"""


def lamps(numbers):
    rows = [f"{n},{n} is {lamp},Lit?,yes,no,{answer},{lamp}\n" for n in numbers for lamp, answer in LAMPS.items()]
    return "cluster,story,question,option_a,option_b,answer,lamp\n" + "".join(rows)


LAMPS = {"on": "yes", "off": "no"}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.lengthy
def test_the_direction_flips_a_model_that_was_taught_the_label_and_not_one_that_was_not():
    """Each value has one answer here, so the direction cannot be told from that of a word."""
    write("params.yaml", STUDY)
    write("taught.csv", lamps(range(101, 999, 28)))
    write("lamps.csv", lamps(range(100, 999, 18)))
    run_here(Path.cwd())
    assert tomflow.load_results().flips.filter(condition="tiny.taught.sft", direction="label")["ci_low"].item() > 0.5
    assert tomflow.load_results().flips.select("condition", "direction", "verdict", "n_held_out").rows() == [
        ("tiny.base", "label", "label unused", 25),
        ("tiny.base", "random", "label unused", 25),
        ("tiny.taught.sft", "label", "may be the words", 25),
        ("tiny.taught.sft", "random", "does not flip", 25),
    ]
    page = Path("results/report/index.html").read_text()
    assert "but perhaps only by favouring the words of one value" in page
    assert "came from 25 stories and was tested on 25 others" in Path("results/tables/methods.tex").read_text()


def plan_with(along, **task):
    tasks = {"belief": {"benchmark": "who_saw", "label": "belief"} | task}
    probing = {"folds": 2, "tasks": tasks, "steer_along": along}
    return planned({"tom": {"data": "who_saw"}}, {"who_saw": {"stories": 8}}, {"sft": {"examples": 8}}, probing=probing)


def test_it_adds_its_own_jobs_and_changes_no_other_that_loads_a_model():
    before, after = (
        {job.id: job.fingerprint for job in plan_with(along).jobs.values() if job.stage in ("train", "probe", "infer")}
        for along in ({}, {"belief": {"checkpoints": ["tiny.tom.sft"], "values": [False, True]}})
    )
    assert [name for name in after if after[name] != before.get(name)] == ["tiny.tom.sft.seed0.belief.flips"]


def test_the_tokens_of_the_question_run_from_its_first_word_to_the_prompts_end():
    write("params.yaml", STUDY.replace("tokens: [1]", "tokens: [2, question]"))
    write("taught.csv", lamps(range(101, 999, 28)))
    write("lamps.csv", lamps(range(100, 999, 18)))
    plan = make(load_plan(), "model", "items")
    job = plan.of_kind("flips")[0]
    spec, encoder = job.spec(FlipsSpec), encoder_of(plan, job)
    two, question = token_counts(encoder, spec, split_of(plan.input(job, "items").directory, spec))
    prompt = encoder.prompt("100 is on\nQuestion: Lit?\nAnswer:")
    assert (two, encoder.decode(prompt[-question:]).strip()) == (2, "Lit?\nAnswer:")


@pytest.mark.parametrize(
    ("along", "task", "error"),
    [
        ({"beleif": {}}, {}, "steer_along.beleif, which is not one of its `tasks`"),
        ({"belief": {}}, {"shuffled": True}, "whose labels are shuffled"),
        ({"belief": {"checkpoints": ["tiny.tom.dpo"]}}, {}, "checkpoints has tiny.tom.dpo, which is none"),
        ({"belief": {"layers": [3]}}, {}, "`layers` has 3, and the model has 2 layers"),
        ({"belief": {"tokens": ["quest"]}}, {}, "must be `question` or a whole number"),
        ({"belief": {"tokens": [999]}}, {}, "`tokens` has 999, and the shortest prompt has"),
    ],
)
def test_bad_settings_are_refused_before_a_model_is_loaded(along, task, error):
    with pytest.raises((TomflowError, ValueError), match=error):
        preflight(make(plan_with(along, **task), "model", "items", "examples", "requests", "overlap"))
