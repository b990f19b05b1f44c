"""Vignettes that a model writes for the study."""

from tomflow.plan.data import plan_model
from tomflow.plan.graph import Graph, Job
from tomflow.plan.infer import ENGINE_VERSION, EngineSpec, engine_settings
from tomflow.plan.train import Label, PlannedCheckpoint
from tomflow.study import Study, Subject
from tomflow_synth.vignettes import WritingSettings

VIGNETTES_VERSION = 1
"""Raise it when the lists, the prompts or the checks change."""


class VignettesSpec(EngineSpec):
    writing: WritingSettings


def plan_vignettes(graph: Graph, study: Study) -> dict[str, Job]:
    """By benchmark. Those with the same `written_by` share a job, and so their stories."""
    jobs: dict[str, Job] = {}
    for name, entry in study.benchmarks.items():
        if entry.written_by and (writer := writer_of(graph, study, name)):
            writing = WritingSettings(**entry.written_by.model_dump(exclude={"model", "family"}))
            spec = VignettesSpec(**engine_settings(study, writer.subject), writing=writing)
            version = f"{VIGNETTES_VERSION}.{ENGINE_VERSION}"
            jobs[name] = graph.add("vignettes", _first_alike(study, name), version, spec, model=writer.model)
    return jobs


def writer_of(graph: Graph, study: Study, benchmark: str) -> PlannedCheckpoint | None:
    if not (writer := study.benchmarks[benchmark].written_by):
        return None
    if isinstance(writer.model, str):
        name, subject = writer.model, study.models[writer.model]
    else:
        name, subject = f"benchmarks.{_first_alike(study, benchmark)}.written_by", Subject(**dict(writer.model))
    return PlannedCheckpoint(Label(model=name), subject, plan_model(graph, name, subject))


def _first_alike(study: Study, benchmark: str) -> str:
    writer = study.benchmarks[benchmark].written_by
    return next(name for name, entry in study.benchmarks.items() if entry.written_by == writer)
