"""What a command costs, with all the processes that it starts."""

import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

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


def measured(folder: Path, *command: object) -> Cost:
    environment = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    for name, first in (("PATH", Path(sys.executable).parent), ("PYTHONPATH", CHECKOUT)):
        environment[name] = os.pathsep.join(filter(None, [str(first), os.environ.get(name)]))
    environment["SLURM_CONF"] = os.devnull  # A SLURM client with no controller stalls Snakemake's plugin at import.
    words, start, cpu, memory = list(map(str, command)), time.perf_counter(), _cpu(), 0
    with TemporaryFile("w+") as log:
        process = subprocess.Popen(words, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        while process.returncode is None:
            memory = max(memory, _memory(psutil.Process(process.pid)))
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_LOOKS)
        if process.returncode:
            log.seek(0)
            raise TomflowError(f"`{' '.join(words)}` failed:\n{log.read()[-2000:]}")
    return Cost(time.perf_counter() - start, _cpu() - cpu, memory / 1e9)


def _cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _memory(process: psutil.Process) -> int:
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += each.memory_full_info().pss
    return total
