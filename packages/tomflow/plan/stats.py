"""Scores, effects, verdicts on claims and probe accuracies, with their intervals."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from tomflow.claims import Analysis
from tomflow.plan.data import file_checksums
from tomflow.plan.design import controls_of, seen_by
from tomflow.plan.grade import Grades
from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.steer import Steered
from tomflow.plan.train import Label, PlannedCheckpoint, adapters_of
from tomflow.probing import Probing
from tomflow.study import Study
from tomflow_benchmarks.benchmark import Benchmark
from tomflow_benchmarks.settings import Protocol
from tomflow_core.records import Mode
from tomflow_core.settings import Settings
from tomflow_data import participants, tabular
from tomflow_models.settings import ModelSettings


class BenchmarkFacts(Settings):
    name: str
    source: str
    protocol: Protocol
    origin: str
    """The data that it is drawn from."""
    breakdowns: list[str]
    modes: list[Mode]
    domain: str | None = None
    rewrites: str | None = None
    stands_in: bool = False
    private: bool = False
    writer: str | None = None
    """The model that wrote it for this study."""
    writer_family: str | None = None


class ModelFacts(Settings):
    family: str
    billions: float | None


class ArmFacts(Settings):
    domain: str | None = None
    seen: dict[str, list[str]]
    """By stage, the benchmarks on which it shows no transfer."""
    controls: list[str] = Field(default_factory=list)
    """The arms that it is compared with."""


class EstimatesSpec(Settings):
    stats: Analysis
    checkpoints: list[Label]
    benchmarks: list[BenchmarkFacts]
    arms: dict[str, ArmFacts]
    min_agreement: float
    models: dict[str, ModelFacts]
    probing: Probing | None


@dataclass(frozen=True)
class Inside:
    """The jobs of the probe stage that the statistics read."""

    probes: dict[str, Job]
    steered: Steered
    clusters: Job | None


class PeopleSpec(Settings):
    checksums: dict[str, str]
    tests: dict[str, str]
    max_scores: dict[str, float]
    times: list[str] | None
    private: bool = True


def plan_estimates(
    graph: Graph,
    study: Study,
    benchmarks: dict[str, Benchmark],
    checkpoints: list[PlannedCheckpoint],
    items: dict[str, Job],
    grades: Grades,
    inside: Inside,
    stand_ins: dict[str, str],
) -> Job:
    sources: tuple[str, ...] = (
        "tomflow_stats",
        "tomflow_benchmarks",
        "tomflow_probe",
        "tomflow/analysis",
        "tomflow/jobs/stats.py",
    )
    sources += (
        "tomflow/jobs/exams.py",
        "tomflow_data/mentions.py",
        "tomflow_data/sampling.py",
        "tomflow_synth/belief_basics.py",
        "tomflow_report/people.py",
        "tomflow_report/wording.py",
    )
    return graph.add(
        "estimates",
        "study",
        source_version(*sources),
        estimates_spec(study, benchmarks, [checkpoint.label for checkpoint in checkpoints], stand_ins),
        items=items,
        verdicts=grades.verdicts,
        agreement=grades.agreement,
        judgments=grades.judgments,
        probes=inside.probes,
        strengths=inside.steered.strengths,
        scenes=inside.steered.scenes,
        lexicon=inside.steered.lexicon,
        clusters=inside.clusters,
        adapters=adapters_of(checkpoints),
        people=_plan_people(graph, study),
    )


def estimates_spec(
    study: Study, benchmarks: dict[str, Benchmark], labels: list[Label], stand_ins: dict[str, str]
) -> EstimatesSpec:
    tests = []
    for name, entry in study.benchmarks.items():
        usual = [] if entry.private else list(benchmarks[name].breakdowns)
        writer = entry.written_by.model if entry.written_by else None
        tests.append(
            BenchmarkFacts(
                **entry.model_dump(include={"source", "protocol", "modes", "domain", "rewrites", "private"}),
                name=name,
                origin=benchmarks[name].source.name,
                breakdowns=usual if entry.breakdowns is None else entry.breakdowns,
                stands_in=name in stand_ins,
                writer=writer.source if isinstance(writer, ModelSettings) else writer,
                writer_family=study.family_of(entry.written_by) if entry.written_by else None,
            )
        )
    arms = {}
    if training := study.training:
        for name, arm in training.arms.items():
            seen: dict[str, list[str]] = {stage: seen_by(study, name, stage) for stage in training.stages(name)}
            arms[name] = ArmFacts(domain=arm.domain, seen=seen, controls=controls_of(study, name))
    return EstimatesSpec(
        stats=study.stats,
        checkpoints=labels,
        benchmarks=tests,
        arms=arms,
        min_agreement=study.grading.min_agreement,
        models={
            name: ModelFacts(family=each.family or name, billions=each.billions) for name, each in study.models.items()
        },
        probing=study.probing,
    )


def _plan_people(graph: Graph, study: Study) -> Job | None:
    """Until the file is filled in, the published means stand in, if the study has those."""
    if not (people := study.stats.people):
        return None
    if study.stats.published and tabular.is_unfilled(Path(people.file).expanduser(), participants.COLUMNS):
        return None
    most = {name: people.max_score.get(name, people.max_score.get("*")) for name in study.benchmarks}
    spec = PeopleSpec(
        checksums=file_checksums([people.file]),
        tests={name: name for name in study.benchmarks} | people.benchmarks,
        max_scores={name: score for name, score in most.items() if score},
        times=people.times,
    )
    return graph.add("people", "participants", source_version("tomflow_data", "tomflow/jobs/people.py"), spec)
