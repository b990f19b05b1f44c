"""Backups of results, kept until DVC has recorded them.

`dvc exp run` and `dvc checkout` delete what DVC has not recorded, such as the adapters of a run that failed or was
killed. A backup is made of hard links, so it takes no space.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Job, Plan
from tomflow_core.errors import TomflowError
from tomflow_core.store import read_intact, staging


def keep(job: Job) -> None:
    if job.stage:
        link_folder(job.directory, folder_of(job))


def restore(plan: Plan) -> None:
    for job in plan.jobs.values():
        if job.stage and not job.manifest.exists():
            with suppress(TomflowError):  # There is none, or it is damaged.
                read_intact(folder_of(job))
                link_folder(folder_of(job), job.directory)


def folder_of(job: Job) -> Path:
    return layout.shared(layout.BACKUPS) / job.key


def are_kept(plan: Plan) -> bool:
    return any((layout.BACKUPS / job.key).exists() for job in plan.jobs.values())


def release(plan: Plan) -> None:
    """Drop the backups of a plan that DVC has recorded."""
    for job in plan.jobs.values():
        shutil.rmtree(layout.BACKUPS / job.key, ignore_errors=True)


def link_folder(source: Path, target: Path) -> None:
    with staging(target) as staged:
        shutil.copytree(source, staged, copy_function=link, dirs_exist_ok=True)
        shutil.rmtree(target, ignore_errors=True)
        staged.rename(target)


def link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
