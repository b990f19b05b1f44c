"""Where a training job keeps what it resumes from."""

from pathlib import Path

from tomflow import layout
from tomflow.plan.graph import Job, Plan
from tomflow_core.hashing import digest
from tomflow_core.store import read_manifest

TRAINING_ID = "id"
"""Names one training from its first step to its last, over however many jobs. Training anew gets another."""


def state_of(plan: Plan, job: Job) -> Path:
    """Named by the inputs' bytes too, so that training never resumes on data or weights that were made again."""
    inputs = [read_manifest(plan.jobs[source].directory).content for _, source in sorted(job.inputs.items())]
    return layout.TRAINER_STATE / f"{job.key}.{digest(inputs)[:16]}"
