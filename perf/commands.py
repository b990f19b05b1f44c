"""Timing a command as its user waits for it."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from perf.sides import Answer
from tomflow_core.errors import TomflowError

_NOT_INHERITED = ("MLFLOW_TRACKING_URI", "TOMFLOW_STORAGE", "SNAKEMAKE_PROFILE")


def timed(folder: Path, command: Sequence[object], variables: Mapping[str, str] | None = None) -> Answer:
    """A program without a path is this environment's."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    # A SLURM client with no controller stalls Snakemake's plugin at import.
    environment = inherited | {"SLURM_CONF": os.devnull, **(variables or {})}
    words = [str(Path(sys.executable).parent / str(command[0])), *map(str, command[1:])]
    start = time.perf_counter()
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise TomflowError(f"`{' '.join(words[:4])}` failed:\n{done.stderr[-2000:]}")
    return {"seconds": time.perf_counter() - start, "stdout": done.stdout, "stderr": done.stderr}
