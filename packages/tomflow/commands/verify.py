"""`tomflow verify`."""

import shutil
import stat
import sys
from contextlib import nullcontext
from pathlib import Path

from tomflow.runtime import backups, locks
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.integrity import find_faults


def verify(plan: Plan, *, repair: bool) -> bool:
    """Print each fault, and say whether none is left."""
    with locks.only_run() if repair else nullcontext():
        faults = find_faults(plan)
        for job, reason in faults.items():
            print(reason)
            if repair:
                _drop(plan.jobs[job])
    if not faults:
        finished = sum(job.manifest.exists() for job in plan.jobs.values())
        print(f"All {finished} finished results are intact.", file=sys.stderr)
    elif repair:
        print(f"Dropped {len(faults)} results. Run `snakemake all` to make them again.", file=sys.stderr)
    else:
        print(f"{len(faults)} results cannot be trusted. Run `tomflow verify --repair`.", file=sys.stderr)
    return repair or not faults


def _drop(job: Job) -> None:
    # A damaged file may be a link into DVC's cache. DVC trusts a read-only entry, and would link it back in.
    for path in filter(Path.is_file, job.directory.rglob("*")):
        path.chmod(path.stat().st_mode | stat.S_IWUSR)
    job.manifest.unlink()
    shutil.rmtree(backups.folder_of(job), ignore_errors=True)
