import json
import shutil

import pytest

from every_step import scripted_models
from studies import CHECKOUT, edit
from tomflow.runtime.planning import load_plan, warnings_of
from tomflow.runtime.runner import run_job
from tomflow.steps.probes.baselines import check_weights
from tomflow_core.errors import TomflowError
from tomflow_models.tiny import build_tiny_model


@pytest.fixture
def plan(tmp_path, monkeypatch):
    shutil.copy(CHECKOUT / "studies/smoke.yaml", tmp_path / "params.yaml")
    edit(tmp_path, {"probing.baselines": None, "probing.stages": None})
    monkeypatch.chdir(tmp_path)

    def changed(changes):
        edit(tmp_path, changes)
        return load_plan()

    return changed


def names(plan, kind):
    return [job.name for job in plan.of_kind(kind)]


def test_checkpoints_are_named_by_condition_or_one_by_one(plan):
    named = plan({"training.seeds": [0, 1], "probing.checkpoints": ["tiny.tom.sft", "tiny.tom.dpo.seed1"]})
    assert sorted(names(named, "probes")) == ["tiny.tom.dpo.seed1", "tiny.tom.sft.seed0", "tiny.tom.sft.seed1"]
    with pytest.raises(TomflowError, match=r"probing\.checkpoints has tiny\.tom\.stf.*tiny\.tom\.sft"):
        plan({"probing.checkpoints": ["tiny.tom.stf"]})


def test_a_model_has_one_set_of_baselines_which_nothing_else_that_is_costly_reads(plan):
    first = plan({})
    assert (len(names(first, "probes")), names(first, "baselines")) == (3, ["tiny"])
    other = plan({"probing.baseline_seed": 1})
    moved = {job.kind for job in other.jobs.values() if job != first.jobs[job.id]}
    assert moved == {"baseline_states", "baselines", "estimates", "item_scores", "page"}
    assert plan({"probing.seed": 1}).of_kind("baseline_states") == other.of_kind("baseline_states")


@pytest.mark.lengthy
def test_only_a_study_with_probes_of_an_earlier_release_must_ask_for_baselines(plan):
    new = plan({"training": None})
    (job,) = new.of_kind("probes")
    with scripted_models():
        for each in new.up_to(job).jobs.values():
            run_job(new, each, lambda *_: None)
    assert plan({}).jobs == new.jobs
    shutil.rmtree("work")
    job.manifest.write_text(json.dumps(json.loads(job.manifest.read_text()) | {"facts": {}}))
    for setting, planned, warned in (({}, False, True), ({"probing.baselines": False}, False, False)):
        old = plan(setting)
        assert (bool(names(old, "baselines")), "probing.baselines" in "".join(warnings_of(old))) == (planned, warned)
    assert plan({"probing.baselines": True}).of_kind("probes", "baselines") == new.of_kind("probes", "baselines")


@pytest.mark.lengthy
def test_weights_that_cannot_be_drawn_are_refused_before_a_model_loads(plan, tmp_path):
    build_tiny_model(tmp_path / "packed")
    config = tmp_path / "packed/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"quantization_config": {"quant_method": "gptq"}}))
    made = plan({"training": None, "models.tiny.source": "./packed"})
    (job,) = made.of_kind("baseline_states")
    run_job(made, made.input(job, "model"), lambda *_: None)
    with pytest.raises(TomflowError, match="baselines: false"):
        check_weights(made, job)
