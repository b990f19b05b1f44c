"""Locks that the system releases when their process dies, so that a killed run leaves none behind."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tomflow.runtime import layout
from tomflow.runtime.graph import Job
from tomflow_core.errors import TomflowError

RUN = layout.LOCKS / "run"
TRACKING = layout.LOCKS / "tracking"
_OWNER = layout.LOCKS / "run.owner"


def of_job(job: Job) -> Path:
    return layout.LOCKS / job.key


def is_held(path: Path) -> bool:
    if path.exists():
        try:
            with FileLock(path, timeout=0):
                pass
        except Timeout:
            return True
    return False


@contextmanager
def only_run() -> Iterator[None]:
    """Hold the folder, or say who does."""
    try:
        held = FileLock(RUN, timeout=1).acquire()
    except Timeout:
        raise TomflowError(f"Another run is using this folder ({owner()}). Wait for it, or stop it first.") from None
    with held:
        with suppress(OSError):  # `tomflow prune` must work on a full disk.
            _OWNER.write_text(f"process {os.getpid()} on {socket.gethostname()}")
        yield


def owner() -> str:
    return _OWNER.read_text() if _OWNER.exists() else "an unknown process"
