"""What a command costs, with all the processes that it starts."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from perf.sides import CHECKOUT
from tomflow_core.errors import TomflowError

_SECONDS_BETWEEN_LOOKS = 0.25
_NOT_INHERITED = ("MLFLOW_TRACKING_URI", "TOMFLOW_STORAGE", "SNAKEMAKE_PROFILE")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    memory: float
    """In GB, the most that they held together at any look. A page that several share counts once."""
    stdout: str
    stderr: str


def measured(folder: Path, *command: object, variables: Mapping[str, str] | None = None, memory: bool = False) -> Cost:
    """Programs are looked for in this environment first. Watching the `memory` takes some time of its own."""
    environment = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    environment |= {"SLURM_CONF": os.devnull, **(variables or {})}  # SLURM with no controller stalls Snakemake.
    for name, first in (("PATH", Path(sys.executable).parent), ("PYTHONPATH", CHECKOUT)):
        environment[name] = os.pathsep.join(filter(None, [str(first), environment.get(name)]))
    words, start, cpu, most = list(map(str, command)), time.perf_counter(), _cpu(), 0
    pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(words, cwd=folder, env=environment, text=True, **pipes)
    while True:
        try:
            stdout, stderr = process.communicate(timeout=_SECONDS_BETWEEN_LOOKS if memory else None)
            break
        except subprocess.TimeoutExpired:
            most = max(most, _memory(psutil.Process(process.pid)))
    if process.returncode:
        raise TomflowError(f"`{' '.join(words[:6])}` failed:\n{stderr[-2000:]}")
    return Cost(time.perf_counter() - start, _cpu() - cpu, most / 1e9, stdout, stderr)


def _cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _memory(process: psutil.Process) -> int:
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += each.memory_full_info().pss
    return total
