"""What a job asks the cluster for."""

import os
import shlex
from collections.abc import Mapping

from tomflow.runtime import layout, slurm
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.loading import Loading
from tomflow.study.site import GpuRequest
from tomflow_core.errors import TomflowError

_CPUS = "TOMFLOW_CPUS"
_OPTIONS = {
    "slurm_partition": "partition",
    "nodes": "nodes",
    "cpus_per_task": "cpus-per-task",
    "mem_mb": "mem",
    "runtime": "time",
    "constraint": "constraint",
}


def resources_of(plan: Plan, job: Job | None, *, submitting: bool) -> dict[str, str | int | None]:
    """Under the names that Snakemake's SLURM plugin reads. Without a job, they are those of a user's own rule.

    It sets no `tasks`, with which a job runs once per GPU.
    """
    model = plan.model_of(job) if job else None
    request = plan.site.request(model)
    gpus = job.spec(Loading).gpus if job and model else None
    limits = [request.minutes, slurm.time_limit(request.partition) if submitting else None]
    return {
        "slurm_account": plan.site.account,
        "slurm_partition": request.partition,
        "nodes": 1,
        "gpu": None if request.gres_gpus else gpus,
        "gpu_model": None if request.gres_gpus else request.gpu_type or None,
        "gres": _gres(request, gpus or 1),
        "constraint": request.constraint or None,
        "qos": request.qos or None,
        "sbatch_options": shlex.join(request.sbatch_options or ()) or None,
        "cpus_per_task": request.cpus or 1,
        "mem_mb": _megabytes(request),
        "runtime": min(filter(None, limits), default=None),
    }


def sbatch_arguments(resources: Mapping[str, object]) -> list[str]:
    """The whole request, for a call of sbatch that is not the plugin's. Like that, it takes the first account."""
    accounts = str(resources.get("slurm_account") or "").replace(",", " ").split()
    given = [f"--account={account}" for account in accounts[:1]]
    given += [f"--{option}={resources[name]}" for name, option in _OPTIONS.items() if resources.get(name)]
    return given + further_arguments(resources)


def further_arguments(resources: Mapping[str, object]) -> list[str]:
    """The part of a request that the plugin would refuse, or let its profile override."""
    gpus = f"{model}:{resources.get('gpu', 1)}" if (model := resources.get("gpu_model")) else resources.get("gpu")
    options = {"gpus": gpus, "gres": resources.get("gres"), "qos": resources.get("qos")}
    given = [f"--{option}={value}" for option, value in options.items() if value]
    return given + shlex.split(str(resources.get("sbatch_options") or ""))


def require_partitions(plan: Plan) -> None:
    """Fail now if the cluster would refuse a job that will be submitted later, for its partition or anything else."""
    requests: dict[tuple[str, ...], Job] = {}
    for job in plan.pending():
        if not job.stays_on_host:
            _require_enough_gpus(plan, job)
            requests.setdefault(tuple(sbatch_arguments(resources_of(plan, job, submitting=True))), job)
    for arguments, job in requests.items():
        if refusal := slurm.refusal_of(arguments):
            raise TomflowError(
                f"{layout.SITE}: SLURM refuses the request of {job.id}: {refusal}\n"
                f"It was `sbatch {shlex.join(arguments)}`. Correct {_key_of(plan, job)}."
            )


def claim_cpus() -> None:
    """In a submitted job. SLURM's variable will not do: it is also set when a whole study runs in one allocation."""
    os.environ[_CPUS] = os.environ.get("SLURM_CPUS_PER_TASK", "1")


def own_cpus() -> int:
    """How many CPUs the running job has to itself."""
    return int(os.environ.get(_CPUS, 1))


def _key_of(plan: Plan, job: Job) -> str:
    model = plan.model_of(job)
    return f"models.{model} or gpu_jobs" if model in plan.site.models else "gpu_jobs" if model else "cpu_jobs"


def _megabytes(request: GpuRequest) -> int | None:
    """0 keeps Snakemake from adding its own default, which sbatch would refuse beside `--mem-per-gpu`."""
    if request.memory_gb:
        return request.memory_gb * 1000
    return 0 if any(option.startswith("--mem-per-") for option in request.sbatch_options or ()) else None


def _gres(request: GpuRequest, gpus: int) -> str | None:
    """Its entry for GPUs is completed by the type and the number that the job needs."""
    if not (request.gres and request.gres_gpus):
        return request.gres or None
    kind, count = request.gres_gpus
    whole = ":".join(filter(None, ("gpu", kind or request.gpu_type, str(gpus if count is None else count))))
    return ",".join([whole, *(entry for entry in request.gres.split(",") if entry.partition(":")[0] != "gpu")])


def _require_enough_gpus(plan: Plan, job: Job) -> None:
    model = plan.model_of(job)
    _, count = plan.site.request(model).gres_gpus or (None, None)
    if model and count is not None and count < (needed := job.spec(Loading).gpus):
        raise TomflowError(
            f"{layout.SITE}: `gres` of {_key_of(plan, job)} sets the number of GPUs to {count}, and {job.id} needs "
            f"{needed}. Leave the number out, and each job asks for as many as it needs."
        )
