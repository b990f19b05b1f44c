"""What a job asks the cluster for."""

import os

from tomflow.runtime import slurm
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.loading import Loading

_CPUS = "TOMFLOW_CPUS"


def resources_of(plan: Plan, job: Job | None, *, submitting: bool) -> dict[str, str | int | None]:
    """Under the names that Snakemake's SLURM plugin reads. Without a job, they are those of a user's own rule.

    It sets no `tasks`, with which a job runs once per GPU.
    """
    model = plan.input(job, "model").name if job and "model" in job.inputs else None
    request = plan.site.request(model)
    limits = [request.minutes, slurm.time_limit(request.partition) if submitting else None]
    return {
        "slurm_account": plan.site.account,
        "slurm_partition": request.partition,
        "nodes": 1,
        "gpu": job.spec(Loading).gpus if job and model else None,
        "gpu_model": request.gpu_type,
        "cpus_per_task": request.cpus or 1,
        "mem_mb": request.memory_gb and request.memory_gb * 1000,
        "runtime": min(filter(None, limits), default=None),
    }


def require_partitions(plan: Plan) -> None:
    """Fail now if a job that will be submitted later names a partition that the cluster lacks."""
    for job in plan.pending():
        if not job.stays_on_host:
            resources_of(plan, job, submitting=True)


def claim_cpus() -> None:
    """In a submitted job. SLURM's variable will not do: it is also set when a whole study runs in one allocation."""
    os.environ[_CPUS] = os.environ.get("SLURM_CPUS_PER_TASK", "1")


def own_cpus() -> int:
    """How many CPUs the running job has to itself."""
    return int(os.environ.get(_CPUS, 1))
