"""The states to ask about, each checkpoint's phrases for them, and their clusters."""

from typing import Literal

from tomflow.runtime.features import Step
from tomflow.runtime.graph import Job
from tomflow.runtime.labels import Label
from tomflow.runtime.loading import ENGINE_VERSION, EngineSpec, Loading, Role, engine_settings, loading
from tomflow.runtime.planner import PlannedCheckpoint, Planner
from tomflow.steps.data.plan import plan_download, plan_model
from tomflow.steps.probes.plan import examined
from tomflow.steps.vignettes.plan import writer_of
from tomflow.study.grading import EMBEDDER
from tomflow.study.probing import Indicators
from tomflow_benchmarks import subtext
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import file_digest
from tomflow_core.settings import Settings
from tomflow_core.store import Facts
from tomflow_data.sources import SUBTEXT, TOMSTORIES, TOMSTORIES_PHRASES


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

    @property
    def role(self) -> Role:
        return "embedder"


class ClustersFacts(Facts):
    states: int
    """Those that the reference has phrases for."""


_VERSION = f"{ENGINE_VERSION}.2f23906b2ae52651"
CUES = Step("cues", "data", CuesSpec, "indicators.jobs:cues", _VERSION)
PHRASES = Step("phrases", "probe", PhrasesSpec, "indicators.jobs:phrases", _VERSION, needs="model")
CLUSTERS = Step(
    "clusters",
    "probe",
    ClustersSpec,
    "indicators.jobs:clusters",
    _VERSION,
    needs="model",
    check="infer.checks:weights_of",
)
STEPS = (CUES, PHRASES, CLUSTERS)


def plan(planner: Planner) -> None:
    study = planner.study
    if not (indicators := study.probing and study.probing.indicators):
        return
    first = indicators.benchmarks[0]
    if reference := _reference(planner, indicators):
        cues = planner.add(CUES, first, CuesSpec(source=None), items=planner.items[first])
    else:
        cues = _plan_published(planner, first)

    def phrases(checkpoint: PlannedCheckpoint) -> Job:
        settings = engine_settings(study, checkpoint.subject) | indicators.model_dump(include={"phrases", "max_tokens"})
        return planner.add(PHRASES, checkpoint.label.name, PhrasesSpec(**settings), **checkpoint.weights, cues=cues)

    asked = [each for each in examined(planner) if each != reference]
    bases = {each.label.name: Label(model=each.label.model).name for each in asked if each.label.stage != "base"}
    embedder = study.grading.models[EMBEDDER]
    planner.add(
        CLUSTERS,
        "study",
        ClustersSpec(**loading(embedder), thresholds=indicators.thresholds, bases=bases),
        model=plan_model(planner, EMBEDDER, embedder),
        cues=cues,
        reference=phrases(reference) if reference else None,
        phrases={each.label.name: phrases(each) for each in asked},
    )


def _reference(planner: Planner, indicators: Indicators) -> PlannedCheckpoint | None:
    if indicators.reference:
        return next(each for each in planner.checkpoints if each.label == Label(model=indicators.reference))
    return writer_of(planner, indicators.benchmarks[0])


def _plan_published(planner: Planner, benchmark: str) -> Job:
    source = planner.benchmarks[benchmark].source
    if source == SUBTEXT:
        return planner.add(CUES, benchmark, CuesSpec(source="subtext", identity=file_digest(subtext.PHRASES)))
    if source == TOMSTORIES:
        spec = CuesSpec(source="tomstories_phrases", identity=TOMSTORIES_PHRASES.commit)
        return planner.add(CUES, benchmark, spec, needs=plan_download(planner, TOMSTORIES_PHRASES))
    raise TomflowError(f"params.yaml: {benchmark} comes with no phrases, so probing.indicators needs a `reference`.")
