"""The report page and its tables."""

from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.train import PlannedCheckpoint
from tomflow.study import Study
from tomflow.training_sets import TRAINING_SETS
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_core.settings import Settings
from tomflow_data.sources import Source


class PageSpec(Settings):
    study: Study
    sources: dict[str, Source]


def plan_page(
    graph: Graph,
    study: Study,
    checkpoints: list[PlannedCheckpoint],
    items: dict[str, Job],
    verdicts: dict[str, Job],
    estimates: Job,
) -> Job:
    sources = [BENCHMARKS[entry.source].source for entry in study.benchmarks.values()]
    if study.training:
        sources += [TRAINING_SETS[arm.data].source for arm in study.training.arms.values()]
    return graph.add(
        "page",
        "study",
        source_version("tomflow_report", "tomflow/jobs/report.py"),
        PageSpec(study=study, sources={source.name: source for source in sources}),
        estimates=estimates,
        items=items,
        verdicts=verdicts,
        adapters={c.label.name: c.adapter for c in checkpoints if c.adapter},
        examples={job.name: job for job in graph.jobs.values() if job.kind == "examples"},
        judgments={job.name: job for job in graph.jobs.values() if job.kind == "judgments"},
        models={job.name: job for job in graph.jobs.values() if job.kind == "model"},
    )
