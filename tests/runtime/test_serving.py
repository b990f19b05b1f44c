import shutil
from collections import Counter
from pathlib import Path

import pytest

from small_studies import planned
from studies import CHECKOUT
from tomflow.runtime import notes, serving
from tomflow.runtime.console import Console
from tomflow.runtime.planning import load_plan
from tomflow.steps.infer import serve
from tomflow_core.errors import TomflowError


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan_with(inference):
    models = {"tiny": {"source": "tiny-random", "inference": inference}}
    training = {"seeds": [0, 1], "sft": {"examples": 64, "checkpoints": [1]}}
    arms = {"a": {"data": "belief_basics"}, "b": {"data": "implicature"}}
    return planned(arms, training=training, models=models)


def test_the_controlled_study_starts_vllm_at_most_sixteen_times():
    shutil.copyfile(CHECKOUT / "studies/transfer-controlled.yaml", "params.yaml")
    plan = serving.with_groups(load_plan())
    jobs = [job for job in plan.pending() if job.uses_vllm]
    assert len(jobs) > 176
    assert len({plan.served.get(job.id, job.id) for job in jobs}) == 16


def test_the_setting_moves_no_fingerprint():
    assert plan_with({"engines": 2}).jobs.keys() == plan_with({}).jobs.keys()
    for job in plan_with({"engines": 2}).jobs.values():
        assert job.fingerprint == plan_with({}).jobs[job.id].fingerprint


@pytest.mark.parametrize(("engines", "sizes"), [(None, []), (1, [9]), (2, [4, 5]), (9, []), (50, [])])
def test_the_checkpoints_are_shared_evenly(engines, sizes):
    served = serving.with_groups(plan_with({"engines": engines})).served
    assert sorted(Counter(served.values()).values()) == sizes


def test_training_that_has_failed_holds_up_no_group_again():
    plan = plan_with({"engines": 1})
    notes.write_note(plan.jobs["tiny.a.seed1.sft"].key, notes.Note(failed=True, message="The loss is NaN.", log=""))
    alone = {job.id for job in plan.of_kind("replies")} - serving.with_groups(plan).served.keys()
    assert {plan.jobs[id_].inputs["adapter"] for id_ in alone} == {"tiny.a.seed1.sft"}
    assert len(alone) == 2


def test_a_result_that_waits_needs_no_engine():
    plan = plan_with({"engines": 1})
    Path(serving.holding(job := plan.of_kind("replies")[0])).mkdir(parents=True)
    assert serving.with_groups(plan).served[job.id] is None
    assert not serving.with_groups(plan_with({"jobs": 2})).served


def test_any_error_of_one_job_leaves_the_rest_but_a_fault_of_the_machine_ends_the_group(monkeypatch):
    plan, tried = serving.with_groups(plan_with({"engines": 1})), []
    monkeypatch.setenv("TOMFLOW_RUN", "run")

    def run_group(error):
        def run(plan, job, *_):
            tried.append(job.id)
            if len(tried) == 2:
                raise error

        tried.clear()
        monkeypatch.setattr(serve, "run_in_group", run)
        serve.serve(plan, "tiny.replies.1of1", Console("group", "group", Path("log")))

    run_group(ZeroDivisionError("by zero"))
    assert len(tried) == 9
    for id_ in tried:
        with pytest.raises(TomflowError, match="ZeroDivisionError" if id_ == tried[1] else "is missing"):
            serving.collect(plan, plan.jobs[id_])
    with pytest.raises(TomflowError):
        run_group(TomflowError("vLLM stopped with exit status -9."))
    assert len(tried) == 2


def test_splitting_and_joining_are_not_combined():
    with pytest.raises(ValueError, match="Keep one"):
        plan_with({"engines": 2, "jobs": 2})
