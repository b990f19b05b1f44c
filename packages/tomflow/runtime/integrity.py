"""Finding results that are damaged or outdated, or whose inputs have since been made again differently."""

from pathlib import Path

from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.outdated import Outdated
from tomflow_core.store import DamagedError, Manifest, read_intact


def find_faults(plan: Plan) -> dict[str, str]:
    """Why each of the plan's finished results cannot be trusted, by job id. What descends from a fault is one too."""
    faults: dict[str, str] = {}
    manifests: dict[Path, Manifest] = {}
    outdated = Outdated(plan)
    for job in plan.jobs.values():
        if not job.manifest.exists():
            continue
        try:
            manifests[job.directory] = read_intact(job.directory)
        except DamagedError as error:
            faults[job.id] = error.fault
            continue
        if reason := _stale(plan, job, manifests, faults) or outdated.reason(job):
            faults[job.id] = reason
    return faults


def _stale(plan: Plan, job: Job, manifests: dict[Path, Manifest], faults: dict[str, str]) -> str | None:
    read = manifests[job.directory].inputs
    for role, source in job.inputs.items():
        if source in faults:
            return f"{job.directory} was made from {source}."
        current = manifests.get(plan.jobs[source].directory)
        if current and current.content != read[role]:
            return f"{job.directory} was made from other bytes than {source} now holds."
    return None
