"""The report page, its tables, and the item browser."""

from typing import Any, get_args

from tomflow.arms import TrainingStage
from tomflow.plan.deviations import deviations
from tomflow.plan.grade import Grades
from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.train import PlannedCheckpoint, adapters_of
from tomflow.study import Study
from tomflow_benchmarks.benchmark import Benchmark
from tomflow_core.settings import Settings
from tomflow_data.scored_sets import SCORED_SETS
from tomflow_data.sources import TOMSTORIES_PHRASES, Source


class PageSpec(Settings):
    study: Study
    sources: dict[str, Source]
    stand_ins: dict[str, str]
    deviations: list[str] | None


class BrowserSpec(Settings):
    name: str
    private: bool


def plan_page(
    graph: Graph,
    study: Study,
    benchmarks: dict[str, Benchmark],
    checkpoints: list[PlannedCheckpoint],
    items: dict[str, Job],
    grades: Grades,
    estimates: Job,
    overlap: Job | None,
    stand_ins: dict[str, str],
) -> Job:
    sources = {entry.source: benchmarks[name].source for name, entry in study.benchmarks.items()}
    for arm in study.training.arms.values() if study.training else ():
        sources |= {part.data: part.source for stage in get_args(TrainingStage) for part in arm.materials(stage).parts}
    sources |= {name: each.source for name, each in SCORED_SETS.items()} | {TOMSTORIES_PHRASES.name: TOMSTORIES_PHRASES}
    version = source_version(
        "tomflow_report",
        "tomflow_benchmarks",
        "tomflow_agents",
        "tomflow/analysis",
        "tomflow/jobs/report.py",
        "tomflow/jobs/provenance.py",
        "tomflow/jobs/browse.py",
    )

    def of_kind(kind: str) -> dict[str, Job]:
        return {job.name: job for job in graph.jobs.values() if job.kind == kind}

    for private in sorted({False, *(job.private for job in items.values())}):
        shown = {"items": items, "requests": of_kind("requests"), "verdicts": grades.verdicts}
        inputs: dict[str, Any] = {
            role: {k: j for k, j in jobs.items() if j.private == private} for role, jobs in shown.items()
        }
        graph.add(
            "browser",
            "private" if private else "study",
            version,
            BrowserSpec(name=study.name, private=private),
            **inputs,
        )
    return graph.add(
        "page",
        "study",
        version,
        PageSpec(study=study, sources=sources, stand_ins=stand_ins, deviations=deviations(study, stand_ins)),
        estimates=estimates,
        items=items,
        verdicts=grades.verdicts,
        adapters=adapters_of(checkpoints),
        overlap=overlap,
        people=of_kind("people"),
        replies=of_kind("replies"),
        examples=of_kind("examples"),
        sample=of_kind("sample"),
        hosted={job.id: job for job in graph.jobs.values() if job.hosted},
        judgments=grades.judgments,
        readings=of_kind("readings"),
        models=of_kind("model"),
        vignettes=of_kind("vignettes"),
        probes=of_kind("probes"),
        scenes=of_kind("scenes"),
        lexicon=of_kind("lexicon"),
        cues=of_kind("cues"),
        others={
            job.id: job
            for job in graph.jobs.values()
            if "model" in job.inputs and (job.stage in ("data", "probe") or job.kind == "search")
        },
    )
