"""The overlap gate. Like every job of the data stage, it comes before any job that has yet to load a model."""

from collections import defaultdict

from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.train import PlannedCheckpoint
from tomflow.study import Study
from tomflow_core.settings import Settings


class OverlapSpec(Settings):
    arms: dict[str, list[str]]
    """The names of each arm's jobs of examples."""
    allowed: dict[str, list[str]]


def plan_overlap(graph: Graph, study: Study, items: dict[str, Job], checkpoints: list[PlannedCheckpoint]) -> Job | None:
    examples: defaultdict[str, dict[str, Job]] = defaultdict(dict)
    for checkpoint in checkpoints:
        for part in checkpoint.adapter.of_role("examples").values() if checkpoint.adapter else ():
            examples[str(checkpoint.label.arm)][graph.jobs[part].name] = graph.jobs[part]
    if not (study.training and examples):
        return None
    spec = OverlapSpec(arms={arm: list(jobs) for arm, jobs in examples.items()}, allowed=study.training.allow_overlap)
    version = source_version("tomflow_data/overlap.py", "tomflow_data/evaluation_only.py", "tomflow/jobs/overlap.py")
    every = {name: job for jobs in examples.values() for name, job in jobs.items()}
    return graph.add("overlap", "study", version, spec, items=items, examples=every)
