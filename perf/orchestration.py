"""The commands that load no model."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ruamel.yaml import YAML

from perf.findings import DisagreementError, Finding
from perf.measuring import measured
from perf.sides import Bench

_MODELS, _ARMS, _SEEDS = 13, 8, 5


def orchestration(bench: Bench) -> Iterator[Finding]:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        yield _timed(bench, "`tomflow --help`", 0.5, folder, ["tomflow", "--help"], "Usage")
        measured(folder, "tomflow", "init", ".", "--study", "smoke")
        measured(folder, "snakemake", "all")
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
        cost = measured(folder, *command)
        output = cost.stdout + cost.stderr
        seconds.append(cost.seconds)
        if expected not in output:
            raise DisagreementError(f"`{' '.join(command)}` did not print {expected!r}:\n{output[-2000:]}")
    return Finding(work, "", seconds, "s", target, at_least=False)
