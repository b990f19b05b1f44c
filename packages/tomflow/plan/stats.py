"""Scores, effects and probe accuracies, with their intervals."""

from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.train import Label, PlannedCheckpoint
from tomflow.study import Study
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_core.settings import Settings
from tomflow_stats.settings import StatsSettings


class BenchmarkFacts(Settings):
    name: str
    source: str
    breakdowns: list[str]


class EstimatesSpec(Settings):
    stats: StatsSettings
    checkpoints: list[Label]
    benchmarks: list[BenchmarkFacts]
    arm_sources: dict[str, str]


def plan_estimates(
    graph: Graph,
    study: Study,
    checkpoints: list[PlannedCheckpoint],
    items: dict[str, Job],
    verdicts: dict[str, Job],
    probes: dict[str, Job],
) -> Job:
    spec = EstimatesSpec(
        stats=study.stats,
        checkpoints=[checkpoint.label for checkpoint in checkpoints],
        benchmarks=[
            BenchmarkFacts(name=name, source=entry.source, breakdowns=list(BENCHMARKS[entry.source].breakdowns))
            for name, entry in study.benchmarks.items()
        ],
        arm_sources={name: arm.data for name, arm in study.training.arms.items()} if study.training else {},
    )
    version = source_version("tomflow_stats", "tomflow/jobs/stats.py")
    return graph.add("estimates", "study", version, spec, items=items, verdicts=verdicts, probes=probes)
