import json
from datetime import UTC, datetime

import pytest

from chat_models import chat_model
from tomflow.commands.verify import verify
from tomflow.runtime.integrity import find_faults
from tomflow.runtime.outdated import is_corrected
from tomflow.runtime.planning import make_plan
from tomflow.runtime.preflight import preflight
from tomflow.runtime.runner import run_job
from tomflow.steps.report.publish import publish
from tomflow.steps.train.trainer_state import TRAINING_ID, state_of
from tomflow.study.schema import Study
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_core.store import Manifest, read_manifest
from tomflow_models import hub
from tomflow_models.encoding import Encoder

KINDS = {"sft", "grpo", "states", "replies", "vignettes"}


@pytest.mark.parametrize(
    ("name", "touched"),
    [
        *((name, set()) for name in ("smollm2", "qwen2.5", "llama3", "gemma", "nemo", "qwen3.5-small")),
        ("mistral", {"sft", "replies"}),
        ("qwen3", KINDS - {"vignettes"}),
        ("r1", KINDS),
        ("gpt-oss", KINDS),
        ("glm4", {"grpo", "replies", "vignettes"}),
    ],
)
def test_only_what_a_correction_touches_is_outdated(tiny, tmp_path, name, touched):
    encoder = Encoder(chat_model(tiny, tmp_path / name, name).base.path, "chat")
    assert {kind for kind in KINDS if is_corrected(kind, encoder)} == touched


def plan_of(sources, **sections):
    models = {name: {"source": source, "format": "chat"} for name, source in sources.items()}
    benchmarks = {"belief_basics": {"stories": 2}}
    return make_plan(Study.model_validate({"name": "old", "models": models, "benchmarks": benchmarks, **sections}))


def finish(plan, *kinds):
    for job in plan.pending():
        if job.kind in kinds:
            run_job(plan, job, lambda *_, **__: None)


def as_of_the_first_release(job):
    manifest = json.loads(job.manifest.read_text())
    del manifest["facts"]["encoding"]
    job.manifest.write_text(json.dumps(manifest))


@pytest.mark.lengthy
def test_a_study_stops_until_its_misread_results_are_made_again(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    sources = {name: str(chat_model(tiny, tmp_path / name, name).base.path) for name in ("mistral", "llama3")}
    training = {"seeds": [0], "sft": {"examples": 4, "epochs": 1}, "arms": {"tom": {"data": "belief_basics"}}}
    plan, kinds = plan_of(sources, training=training), ("model", "items", "requests", "examples", "sft", "replies")
    finish(plan, *kinds)
    assert not find_faults(plan)
    for job in plan.of_kind("sft", "replies"):
        as_of_the_first_release(job)
    for step in (preflight, publish):
        with pytest.raises(TomflowError, match=r"misread the chat format of .*mistral\..* `tomflow verify --repair`"):
            step(plan)
    verify(plan, repair=True)
    dropped = {job.id for job in plan.pending() if job.kind in kinds}
    assert dropped == {"mistral.base.replies", "mistral.tom.seed0.sft", "mistral.tom.sft.seed0.replies"}
    retrained = plan.jobs["mistral.tom.seed0.sft"]
    write_atomically(state_of(plan, retrained) / TRAINING_ID, "begun by the first release")
    finish(plan, *kinds)
    assert read_manifest(retrained.directory).facts["training_id"] != "begun by the first release"
    assert not find_faults(plan)


def test_results_open_with_a_warning_where_the_tokenizer_cannot_be_had(tmp_path, monkeypatch, caplog):
    def unreachable(source, commit):
        raise TomflowError(f"{source} at {commit} is not in the Hub cache.")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hub, "described", unreachable)
    plan = plan_of({"far": "lab/far"})
    empty = {field: {} for field in ["settings", "outputs", "dropped", "libraries", "hardware"]}
    for job, facts in zip(
        plan.of_kind("model", "replies"), ({"resolved": "lab/far@abc"}, {"requests": 1}), strict=True
    ):
        inputs = {"model": read_manifest(plan.jobs["far.model"].directory).content} if job.inputs else {}
        named = job.model_dump(include={"kind", "name", "fingerprint", "version"})
        manifest = Manifest(**named, **empty, inputs=inputs, facts=facts, started=datetime.now(UTC), seconds=0)
        job.directory.mkdir(parents=True)
        job.manifest.write_text(manifest.model_dump_json())
    assert not find_faults(plan)
    assert "could not be checked against its chat template. lab/far at abc" in caplog.text
