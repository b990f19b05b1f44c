"""The commands that load no model."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ruamel.yaml import YAML

from perf.findings import DisagreementError, Finding
from perf.sides import Bench
from tomflow_core.errors import TomflowError

_MODELS, _ARMS, _SEEDS = 13, 8, 5


def orchestration(bench: Bench) -> Iterator[Finding]:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        yield _timed(bench, "`tomflow --help`", 0.5, folder, ["tomflow", "--help"], "Usage")
        _run(folder, ["tomflow", "init", ".", "--study", "smoke"])
        _run(folder, ["snakemake", "all"])
        yield _timed(bench, "A run with nothing to do", 5, folder, ["snakemake", "all"], "Nothing to be done")
        _widen(folder / "params.yaml")
        work = f"Planning {_MODELS} models by {_ARMS} arms by {_SEEDS} seeds"
        yield _timed(bench, work, 20, folder, ["snakemake", "--dry-run", "all"], f" {_MODELS * _ARMS * _SEEDS}\n")


def _widen(params: Path) -> None:
    yaml = YAML()
    study = yaml.load(params)
    study["models"] = {f"model{n}": {"source": f"publisher/model{n}"} for n in range(_MODELS)}
    study["training"]["arms"] = {f"arm{n}": {"data": "belief_basics", "per_story": n + 1} for n in range(_ARMS)}
    study["training"]["seeds"] = list(range(_SEEDS))
    yaml.dump(study, params)


def _timed(bench: Bench, work: str, target: float, folder: Path, command: list[str], expected: str) -> Finding:
    seconds = []
    for _ in range(bench.rounds):
        start = time.perf_counter()
        output = _run(folder, command)
        seconds.append(time.perf_counter() - start)
        if expected not in output:
            raise DisagreementError(f"`{' '.join(command)}` did not print {expected!r}:\n{output[-2000:]}")
    return Finding(work, "", seconds, "s", target, at_least=False)


def _run(folder: Path, command: list[str]) -> str:
    # A SLURM client with no controller stalls Snakemake's plugin at import.
    environment = {**os.environ, "SLURM_CONF": os.devnull}
    for name in ("MLFLOW_TRACKING_URI", "TOMFLOW_STORAGE", "SNAKEMAKE_PROFILE"):
        environment.pop(name, None)
    program = Path(sys.executable).with_name(command[0])
    done = subprocess.run([program, *command[1:]], cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise TomflowError(f"`{' '.join(command)}` failed:\n{done.stderr[-2000:]}")
    return done.stdout + done.stderr
