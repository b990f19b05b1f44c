"""Each run of the validation has seeds of its own, and only what was found is counted."""

import polars as pl
import pytest
from ruamel.yaml import YAML

from perf.reseeding import reseeded, seeds_of
from perf.validation import Run, tally
from tomflow.runtime import bundle
from tomflow.runtime.planning import make_plan, warnings_of
from tomflow.steps.validation.tables import validation
from tomflow.study.schema import Study
from tomflow.study.validation import Check

STUDY = """
name: known
models:
  one: &one
    scratch: {curriculum: [{data: playroom, steps: 2}]}
  twin: *one
  other:
    scratch: {seed: 7, curriculum: [{data: playroom, steps: 2}]}
training:
  seeds: [0, 10]
  sft: {examples: 8}
  arms:
    tom: {data: belief_basics}
benchmarks:
  who_saw:
  sought: {source: belief_stories, search: {against: one.tom.sft.seed10, stories: 2}}
probing:
  checkpoints: [one.tom.sft.seed0]
  tasks:
    belief: {benchmark: who_saw, label: belief}
  steer_along:
    belief: {}
mechanisms: {benchmarks: [who_saw], seed: 3}
validation:
  learnt:
    planted: It learns.
    expect:
      - {table: scores, row: {checkpoint: one.tom.sft.seed10, seed: [10, null]}, column: value, above: 0}
"""


def parsed(text):
    return YAML(typ="safe", pure=True).load(text)


def test_every_seed_is_replaced_and_equal_ones_stay_equal():
    given = parsed(STUDY)
    study = Study.model_validate(reseeded(given, 2))
    assert given == parsed(STUDY)
    assert {".".join(place): seed for place, seed in seeds_of(study)} == {
        "models.one.scratch.seed": 2000,
        "models.twin.scratch.seed": 2000,
        "models.other.scratch.seed": 2007,
        "training.seeds": [2000, 2010],
        "benchmarks.who_saw.seed": 2000,
        "benchmarks.sought.search.seed": 2000,
        "probing.seed": 2000,
        "probing.baseline_seed": 2000,
        "probing.steer_along.belief.seed": 2000,
        "mechanisms.seed": 2003,
    }
    assert study.probing.checkpoints == ["one.tom.sft.seed2000"]
    assert study.benchmarks["sought"].search.against == "one.tom.sft.seed2010"
    assert study.validation["learnt"].expect[0].row == {"checkpoint": ["one.tom.sft.seed2010"], "seed": [2010, None]}


def test_two_runs_share_no_job_but_the_arms_examples(tmp_path, monkeypatch):
    """No setting chooses other examples for an arm."""
    monkeypatch.chdir(tmp_path)
    one, other = (make_plan(Study.model_validate(reseeded(parsed(STUDY), run))) for run in (1, 2))
    theirs = {job.fingerprint for job in other.jobs.values()}
    assert {job.kind for job in one.jobs.values() if job.fingerprint in theirs} == {"examples"}
    assert warnings_of(one) == []


@pytest.mark.parametrize("name", bundle.studies())
def test_run_zero_is_the_study_itself_and_another_has_only_new_seeds(name):
    given = parsed(bundle.studies()[name])
    assert Study.model_validate(reseeded(given, 0)).hashed() == Study.model_validate(given).hashed()
    seeds = [seed for _, seed in seeds_of(Study.model_validate(reseeded(given, 1)))]
    assert min(min(each) if isinstance(each, list) else each for each in seeds) >= 1000


def test_a_truth_counts_only_in_the_runs_where_all_its_look_ups_hold():
    expect = [{"table": "t", "column": "gain", "above": 0.25}, {"table": "t", "column": "verdict", "is": "yes"}]
    checks = {"learnt": Check.model_validate({"planted": "So.", "expect": expect})}

    def run(gain, verdict, seconds):
        return Run(validation(checks, lambda _: pl.DataFrame({"gain": [gain], "verdict": [verdict]})), seconds)

    assert tally(
        {4: None, 1: run(0.5, "yes", 90), 2: run(0.125, "yes", None), 3: run(0.75, None, 30)}
    ).splitlines() == [
        "| Planted truth | Expected | Found | Seed 4 | Seed 1 | Seed 2 | Seed 3 |",
        "| --- | --- | --- | --- | --- | --- | --- |",
        "| **learnt** |  | **1 of 4** | NOT found | found | NOT found | NOT found |",
        "| gain in t | above 0.25 | 2 of 4 |  | 0.5 | 0.125 ✗ | 0.75 |",
        "| verdict in t | yes | 2 of 4 |  | yes | yes | (empty) ✗ |",
        "| Minutes |  |  | failed | 1.5 | resumed | 0.5 |",
    ]
