"""Indicator phrases: each checkpoint's, and their clusters."""

from typing import Literal

from tomflow.grading import EMBEDDER
from tomflow.plan.data import plan_download, plan_model
from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.infer import ENGINE_VERSION, EngineSpec, engine_settings
from tomflow.plan.probe import examined
from tomflow.plan.train import Label, Loading, PlannedCheckpoint, loading
from tomflow.plan.vignettes import writer_of
from tomflow.probing import Indicators
from tomflow.study import Study
from tomflow_benchmarks.locating import rules_of
from tomflow_benchmarks.subtext import PHRASES
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import file_digest
from tomflow_core.settings import Settings
from tomflow_data.sources import SUBTEXT, TOMSTORIES, TOMSTORIES_PHRASES

_SOURCE = (
    "tomflow_probe/phrases.py",
    "tomflow_probe/clusters.py",
    "tomflow/jobs/indicators.py",
    "tomflow_core/vignettes.py",
    "tomflow_data/tomstories.py",
)


class CuesSpec(Settings):
    source: Literal["subtext", "tomstories_phrases"] | None
    """Of the states and the reference's phrases. With none, the states are the items', and a model is the reference."""
    identity: str | None = None


class PhrasesSpec(EngineSpec):
    phrases: int
    max_tokens: int


class ClustersSpec(Loading):
    thresholds: list[float]
    bases: dict[str, str]
    """For each trained checkpoint, the untrained one in whose place it is clustered."""


def plan_indicators(
    graph: Graph, study: Study, checkpoints: list[PlannedCheckpoint], items: dict[str, Job]
) -> Job | None:
    if not (indicators := study.probing and study.probing.indicators):
        return None
    first, version = indicators.benchmarks[0], f"{ENGINE_VERSION}.{source_version(*_SOURCE)}"
    reference = _reference(graph, study, indicators, checkpoints)
    if reference:
        cues = graph.add("cues", first, version, CuesSpec(source=None), items=items[first])
    else:
        cues = _plan_published(graph, study, first, version)

    def phrases(checkpoint: PlannedCheckpoint) -> Job:
        settings = engine_settings(study, checkpoint.subject) | indicators.model_dump(include={"phrases", "max_tokens"})
        spec = PhrasesSpec(**settings)
        return graph.add("phrases", checkpoint.label.name, version, spec, **checkpoint.weights, cues=cues)

    asked = [each for each in examined(study, checkpoints) if each != reference]
    bases = {each.label.name: Label(model=each.label.model).name for each in asked if each.label.stage != "base"}
    embedder = study.grading.models[EMBEDDER]
    return graph.add(
        "clusters",
        "study",
        version,
        ClustersSpec(**loading(embedder), thresholds=indicators.thresholds, bases=bases),
        model=plan_model(graph, EMBEDDER, embedder),
        cues=cues,
        reference=phrases(reference) if reference else None,
        phrases={each.label.name: phrases(each) for each in asked},
    )


def _reference(
    graph: Graph, study: Study, indicators: Indicators, checkpoints: list[PlannedCheckpoint]
) -> PlannedCheckpoint | None:
    if indicators.reference:
        return next(each for each in checkpoints if each.label == Label(model=indicators.reference))
    return writer_of(graph, study, indicators.benchmarks[0])


def _plan_published(graph: Graph, study: Study, benchmark: str, version: str) -> Job:
    entry = study.benchmarks[benchmark]
    source = rules_of(entry.source, entry.protocol).source
    if source == SUBTEXT:
        return graph.add("cues", benchmark, version, CuesSpec(source="subtext", identity=file_digest(PHRASES)))
    if source == TOMSTORIES:
        spec = CuesSpec(source="tomstories_phrases", identity=TOMSTORIES_PHRASES.commit)
        return graph.add("cues", benchmark, version, spec, needs=plan_download(graph, TOMSTORIES_PHRASES))
    raise TomflowError(f"params.yaml: {benchmark} comes with no phrases, so probing.indicators needs a `reference`.")
