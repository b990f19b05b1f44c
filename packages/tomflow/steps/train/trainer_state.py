"""Where a training job keeps what it resumes from."""

from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Graph, Job
from tomflow_core.hashing import digest
from tomflow_core.store import read_manifest

TRAINING_ID = "id"
"""Names one training from its first step to its last, over however many jobs. Training anew gets another."""


def state_of(graph: Graph, job: Job) -> Path:
    """Named by the inputs' bytes too, so that training never resumes on data or weights that were made again."""
    inputs = [read_manifest(graph.jobs[source].directory).content for _, source in sorted(job.inputs.items())]
    return layout.TRAINER_STATE / f"{job.key}.{digest(inputs)[:16]}"
