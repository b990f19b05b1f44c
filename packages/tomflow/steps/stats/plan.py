"""One job that makes every feature's tables."""

from pydantic import Field

from tomflow.runtime.features import Step, module_names
from tomflow.runtime.fingerprints import source_version
from tomflow.runtime.graph import Graph
from tomflow.runtime.labels import Label
from tomflow.runtime.planner import Planner
from tomflow.study.claims import Analysis
from tomflow.study.design import controls_of, seen_by
from tomflow.study.probing import Probing
from tomflow_benchmarks.settings import BenchmarkSettings
from tomflow_core.settings import Settings
from tomflow_models.settings import ModelSettings


class BenchmarkDesign(BenchmarkSettings):
    name: str
    origin: str
    """The data that it is drawn from."""
    breakdowns: list[str]
    domain: str | None = None
    rewrites: str | None = None
    stands_in: bool = False
    own_score: bool = False
    """A user's code scores its written replies."""
    writer: str | None = None
    """The model that wrote it for this study."""
    writer_family: str | None = None


class ModelDesign(Settings):
    family: str
    billions: float | None


class ArmDesign(Settings):
    domain: str | None = None
    seen: dict[str, list[str]]
    """By stage, the benchmarks on which it shows no transfer."""
    controls: list[str] = Field(default_factory=list)
    """The arms that it is compared with."""


class EstimatesSpec(Settings):
    stats: Analysis
    checkpoints: list[Label]
    benchmarks: list[BenchmarkDesign]
    arms: dict[str, ArmDesign]
    min_agreement: float
    models: dict[str, ModelDesign]
    probing: Probing | None


ESTIMATES = Step(
    "estimates", "stats", EstimatesSpec, "stats.jobs:estimates", check="stats.checks:estimates", privacy="only_numbers"
)
STEPS = (ESTIMATES,)


def plan(planner: Planner) -> None:
    study, arms = planner.study, {}
    for name, arm in study.training.arms.items() if study.training else ():
        assert study.training
        seen: dict[str, list[str]] = {stage: seen_by(study, name, stage) for stage in study.training.stages(name)}
        arms[name] = ArmDesign(domain=arm.domain, seen=seen, controls=controls_of(study, name))
    spec = EstimatesSpec(
        stats=study.stats,
        checkpoints=[checkpoint.label for checkpoint in planner.checkpoints],
        benchmarks=[_design_of(planner, name) for name in study.benchmarks],
        arms=arms,
        min_agreement=study.grading.min_agreement,
        models={
            name: ModelDesign(family=each.family or name, billions=each.billions) for name, each in study.models.items()
        },
        probing=study.probing,
    )
    version = source_version(ESTIMATES.module, *module_names("tables"))
    planner.add(ESTIMATES, "study", spec, version=version, **planner.results())


def labels_of(graph: Graph) -> list[Label]:
    """Of all the study's checkpoints."""
    return graph.of_kind(ESTIMATES.kind)[0].spec(EstimatesSpec).checkpoints


def _design_of(planner: Planner, name: str) -> BenchmarkDesign:
    entry, benchmark = planner.study.benchmarks[name], planner.benchmarks[name]
    usual = [] if entry.private else list(benchmark.breakdowns)
    writer = entry.written_by.model if entry.written_by else None
    return BenchmarkDesign(
        **entry.model_dump(include={*BenchmarkSettings.model_fields, "domain", "rewrites"} - {"breakdowns"}),
        name=name,
        origin=benchmark.source.name,
        breakdowns=usual if entry.breakdowns is None else entry.breakdowns,
        own_score=bool(benchmark.own_score),
        stands_in=name in planner.stand_ins,
        writer=writer.source if isinstance(writer, ModelSettings) else writer,
        writer_family=planner.study.family_of(entry.written_by) if entry.written_by else None,
    )
