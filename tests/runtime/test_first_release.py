"""A study that the first release wrote opens whole, and nothing in it is trained or paid for again.

tests/data/studies/README.md says how it was made.
"""

import shutil
import tarfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest

import tomflow
from every_step import STUDY
from studies import run_here
from tomflow.runtime.integrity import find_faults
from tomflow.runtime.planning import load_plan
from tomflow.runtime.runner import find_job, run_job
from tomflow.runtime.saved import saved_plan
from tomflow.runtime.withdrawal import withdraw
from tomflow.steps.train.plan import TrainingSpec
from tomflow_core.errors import TomflowError
from tomflow_core.store import read_intact
from tomflow_core.tables import read_table

pytestmark = pytest.mark.lengthy

KEPT = {"model", "vignettes", "items", "examples", "sft", "dpo", "grpo", "states", "probes", "shifts", "phrases"}
KEPT |= {"cues", "clusters", "directions"}
"""The rest come after a reading of replies that has been corrected since, and are made again from the call cache."""


@pytest.fixture
def study(tmp_path, monkeypatch):
    with tarfile.open(STUDY.with_name("first-release.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_its_tables_results_and_saved_plan_open(study, monkeypatch):
    (saved,) = Path("work/plans").iterdir()
    monkeypatch.setenv("TOMFLOW_PLAN", str(saved))
    jobs = saved_plan().jobs.values()
    assert {job.manifest for job in jobs} == set(Path().rglob("manifest.json"))
    assert all(read_intact(job.directory).fingerprint == job.fingerprint for job in jobs)
    stored = {job.kind: job for job in jobs}
    assert find_job(saved_plan(), stored["sft"].manifest).spec(TrainingSpec).stage.epochs == 6
    with pytest.raises(TomflowError, match="upgraded during this run"):
        find_job(saved_plan(), stored["estimates"].manifest)
    results = tomflow.load_results()
    for path in Path("results/tables").glob("*.csv"):
        assert getattr(results, path.stem).shape == pl.read_csv(path, infer_schema=False).shape


def test_it_is_completed_without_a_model_or_a_service(study):
    before, plan = tomflow.load_results().scores, load_plan()
    withdraw(plan)
    assert not find_faults(plan)
    assert not KEPT & {job.kind for job in plan.pending()}
    with (
        patch("tomflow_models.cache.CachedEngine._compute", side_effect=AssertionError("A model was asked.")),
        patch("tomflow_models.transformers_backend.load_base", side_effect=AssertionError("A model was loaded.")),
    ):
        run_here(study)
    keys = ["checkpoint", "benchmark", "metric"]
    both = before.join(tomflow.load_results().scores, on=keys, validate="1:1")
    assert len(both) == len(before)
    # No correction touches a score by the likelihood of letters.
    lettered = both.filter(
        pl.col("benchmark").is_in(["worded", "subtext"]), pl.col("metric").str.ends_with("likelihood")
    )
    assert len(lettered) > 20
    assert lettered["value"].to_list() == pytest.approx(lettered["value_right"].to_list())


def test_a_study_without_games_or_searches_keeps_its_replies(study):
    stored = {job.id: job.fingerprint for job in load_plan().of_kind("replies") if job.manifest.exists()}
    assert "tiny.tom.sft.step1.seed0.replies" in stored
    assert "far.base.private.replies" in stored


@pytest.mark.parametrize(
    ("name", "file", "column"),
    [
        ("tiny.own.seed0.sft", "curves.parquet", "loss"),
        ("tiny.tom.seed0.dpo", "curves.parquet", "loss"),
        ("tiny.tom.seed0.grpo", "curves.parquet", "reward"),
        ("tiny.tom.sft.seed0.private.replies", "replies.parquet", "logprobs"),
        ("tiny.base.subtext.states", "states.npy", None),
        ("tiny.base.shifts", "shifts/plain.npy", None),
    ],
)
def test_a_real_model_still_gives_what_it_stored(study, name, file, column):
    """If this fails on purpose, raise the step's version."""
    plan = load_plan()
    withdraw(plan)
    job = plan.jobs[name]

    def values():
        return (
            np.hstack(read_table(job.directory / file)[column].to_list()) if column else np.load(job.directory / file)
        )

    stored = values()
    for folder in (job.directory, "work/cache"):
        shutil.rmtree(folder)
    run_job(plan, job, lambda *_: None)
    np.testing.assert_allclose(values(), stored, atol=1e-3, rtol=1e-3)
