"""`tomflow prune`: removing what the study in params.yaml does not use."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from tomflow.commands.sizes import size_on_disk, spell_bytes
from tomflow.runtime import layout, locks, slurm
from tomflow.runtime.graph import Plan
from tomflow_core.errors import TomflowError


def prune(plan: Plan, confirm: Callable[[str], bool]) -> None:
    with locks.only_run():
        if slurm.queued() or any(locks.is_held(path) for path in layout.LOCKS.glob("*.*.*")):
            raise TomflowError("Jobs of an earlier run are still going. Wait for them, or cancel them.")
        unused = _unused(plan)
        if not unused:
            print("Nothing to remove.", file=sys.stderr)
            return
        print(*unused, sep="\n")
        if not confirm(f"Remove these {len(unused)} folders ({spell_bytes(sum(map(size_on_disk, unused)))})?"):
            print("Nothing was removed.", file=sys.stderr)
            return
        for folder in unused:
            shutil.rmtree(folder)
            if not any(folder.parent.iterdir()):
                folder.parent.rmdir()
    print("Removed. DVC's cache keeps what it has recorded, until `dvc commit` and `dvc gc`.", file=sys.stderr)


def _unused(plan: Plan) -> list[Path]:
    """Results, backups, trainer states and registered copies under other fingerprints. The small call cache stays."""
    used, keys = {job.directory for job in plan.jobs.values()}, {job.key for job in plan.jobs.values()}
    roots = [*(root / stage for root in (layout.RESULTS, layout.PRIVATE) for stage in layout.STAGES), layout.SHARDS]
    results = [path for root in roots for path in root.glob("*/*") if path.is_dir() and path not in used]
    backups = [path for root in (layout.BACKUPS, layout.SERVED) for path in root.glob("*") if path.name not in keys]
    states = [
        path for root in (layout.TRAINER_STATE, layout.REGISTERED) for path in root.glob("*") if path.stem not in keys
    ]
    return sorted([*results, *backups, *states])
