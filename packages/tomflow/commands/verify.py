"""`tomflow verify`."""

import shutil
import sys
from contextlib import nullcontext

from tomflow.integrity import find_faults
from tomflow.plan.graph import Plan
from tomflow.run import locks, spares


def verify(plan: Plan, *, repair: bool) -> bool:
    """Print each fault, and say whether none is left."""
    with locks.only_run() if repair else nullcontext():
        faults = find_faults(plan)
        for job, reason in faults.items():
            print(reason)
            if repair:
                plan.jobs[job].manifest.unlink()
                shutil.rmtree(spares.folder_of(plan.jobs[job]), ignore_errors=True)
    if not faults:
        finished = sum(job.manifest.exists() for job in plan.jobs.values())
        print(f"All {finished} finished results are intact.", file=sys.stderr)
    elif repair:
        print(f"Dropped {len(faults)} results. Run `snakemake all` to make them again.", file=sys.stderr)
    else:
        print(f"{len(faults)} results cannot be trusted. Run `tomflow verify --repair`.", file=sys.stderr)
    return repair or not faults
