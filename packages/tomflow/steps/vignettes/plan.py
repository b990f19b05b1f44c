"""One job for each writer."""

from tomflow.runtime.features import Step
from tomflow.runtime.labels import Label
from tomflow.runtime.loading import ENGINE_VERSION, EngineSpec, engine_settings
from tomflow.runtime.planner import PlannedCheckpoint, Planner
from tomflow.steps.data.plan import plan_model
from tomflow.study.schema import Study
from tomflow.study.subjects import Subject
from tomflow_core.store import Facts
from tomflow_synth.vignette_writing import WritingSettings


class VignettesSpec(EngineSpec):
    writing: WritingSettings


class VignettesFacts(Facts):
    kept: dict[str, int]
    """By variant."""


VIGNETTES = Step("vignettes", "data", VignettesSpec, "vignettes.jobs:vignettes", f"1.{ENGINE_VERSION}", needs="model")
STEPS = (VIGNETTES,)


def plan(planner: Planner) -> None:
    """Benchmarks with the same `written_by` share a job, and so their stories."""
    study = planner.study
    for name, entry in study.benchmarks.items():
        if entry.written_by and (writer := writer_of(planner, name)):
            writing = WritingSettings(**entry.written_by.model_dump(exclude={"model", "family"}))
            spec = VignettesSpec(**engine_settings(study, writer.subject), writing=writing)
            planner.items[name] = planner.add(VIGNETTES, _first_alike(study, name), spec, model=writer.model)


def writer_of(planner: Planner, benchmark: str) -> PlannedCheckpoint | None:
    if not (writer := planner.study.benchmarks[benchmark].written_by):
        return None
    if isinstance(writer.model, str):
        name, subject = writer.model, planner.study.models[writer.model]
    else:
        name, subject = f"benchmarks.{_first_alike(planner.study, benchmark)}.written_by", Subject(**dict(writer.model))
    return PlannedCheckpoint(Label(model=name), subject, plan_model(planner, name, subject))


def _first_alike(study: Study, benchmark: str) -> str:
    writer = study.benchmarks[benchmark].written_by
    return next(name for name, entry in study.benchmarks.items() if entry.written_by == writer)
