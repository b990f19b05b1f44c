"""From the verdicts of transfer-controlled to its published report. MLflow and DVC follow that, and are timed apart."""

import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl
from ruamel.yaml import YAML

from perf.findings import Finding, require_equal
from perf.measuring import measured
from perf.sides import Answer, Bench, in_turn
from tomflow.runtime import layout
from tomflow.runtime.planning import load_plan
from tomflow.runtime.publication import published
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.grade.specs import VerdictsFacts
from tomflow_core.store import read_manifest

_SHARES = (0.25, 0.1)
"""Of each test's stories. All of them give over nine million verdicts, and the first share just over two million."""


def reporting(bench: Bench) -> Iterator[Finding]:
    with TemporaryDirectory() as temporary:
        whole = _study(Path(temporary) / "whole", {}, bench.seed)
        with chdir(whole):
            stories = {job.name: job.facts(DataFacts).stories or 0 for job in load_plan().of_kind("items")}
        smaller = [
            _study(Path(temporary) / str(share), {name: round(share * n) for name, n in stories.items()}, bench.seed)
            for share in _SHARES
        ]
        rounds = in_turn(range(bench.rounds), *(partial(_run, each) for each in (whole, *smaller)))
    every, some, tenth = zip(*rounds, strict=True)
    yield Finding(f"{_work(some)}: time", "", [run["seconds"] for run in some], "s", 60, False, _note(some))
    for runs in (some, every):
        yield Finding(f"{_work(runs)}: peak memory", "", [run["memory"] for run in runs], "GB", 2, at_least=False)
    times = [many["seconds"] / few["seconds"] for many, few in zip(every, tenth, strict=True)]
    yield Finding(
        f"{_work(every)}: time", f"{tenth[0]['verdicts']:,} verdicts", times, "times", 11, False, _note(every)
    )


def _work(runs: Sequence[Answer]) -> str:
    return f"Statistics and report for {runs[0]['verdicts']:,} verdicts"


def _note(runs: Sequence[Answer]) -> str:
    seconds = {name: f"{median(run[name] for run in runs):.0f} s" for name in ("seconds", "estimates", "page", "all")}
    return "published after {seconds} (estimates {estimates}, page {page}); {all} with MLflow and DVC".format(**seconds)


def _study(folder: Path, stories: dict[str, int], seed: int) -> Path:
    """With so many stories of each test that is named."""
    measured(folder.parent, "tomflow", "init", folder, "--study", "transfer-controlled")
    yaml = YAML()
    study = yaml.load(folder / layout.PARAMS)
    for name, count in stories.items():
        entry = study["benchmarks"][name]
        # Copied, since several tests share one entry.
        limited = dict(entry.get("stand_in", entry)) | {"stories": count}
        study["benchmarks"][name] = dict(entry) | {"stand_in": limited} if "stand_in" in entry else limited
    yaml.dump(study, folder / layout.PARAMS)
    measured(folder, sys.executable, "-m", "perf.simulated", seed)
    return folder


def _run(study: Path, _round: int) -> Answer:
    folder = shutil.copytree(study, study.with_name("running"), symlinks=True)
    start, cost = time.time(), measured(folder, "snakemake", "all", memory=True)
    with chdir(folder):
        plan = load_plan()
        verdicts = sum(sum(job.facts(VerdictsFacts).statuses.values()) for job in plan.of_kind("verdicts"))
        require_equal("verdicts", pl.read_csv(layout.TABLES / "scores.csv")["n_replies"].sum(), verdicts)
        jobs = {job.kind: read_manifest(job.directory).seconds for job in plan.of_kind("estimates", "page")}
        seconds = max(path.stat().st_mtime for path in published(plan)) - start
    shutil.rmtree(folder)
    return {
        "seconds": seconds,
        "all": cost.seconds,
        "cpu": cost.cpu,
        "memory": cost.memory,
        "verdicts": verdicts,
        **jobs,
    }
