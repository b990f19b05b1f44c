"""`tomflow compare` on a million rows."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from perf.findings import DisagreementError, Finding, require_close
from perf.sides import Bench

_SHAPE = {"condition": 10, "seed": 5, "benchmark": 10, "item": 2000}
# A process inherits its parent's peak of memory, so a small one in between starts the command and measures it.
_MEASURED = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


def comparing(bench: Bench) -> Iterator[Finding]:
    table = scores(bench.seed)
    means = table.group_by("benchmark", "condition").agg(pl.col("score").mean())
    expected = means.join(means.filter(condition="condition0"), on="benchmark").select(
        "benchmark", "condition", expected=pl.col("score") - pl.col("score_right")
    )
    writers = {"csv": table.write_csv, "jsonl": table.write_ndjson, "parquet": table.write_parquet}
    for kind, write in writers.items():
        with TemporaryDirectory() as folder:
            write(path := Path(folder) / f"scores.{kind}")  # type: ignore[operator]
            effects, seconds, memory = zip(*(_run(path) for _ in range(bench.rounds)), strict=True)
        both = effects[0].join(expected, on=["benchmark", "condition"])
        note = require_close("effects", (both["effect"] - both["expected"]).to_list(), 1e-9)
        work = f"`tomflow compare` on {len(table):,} rows of {kind}"
        yield Finding(f"{work}: time", "", list(seconds), "s", 10, at_least=False, note=note)
        yield Finding(f"{work}: peak memory", "", list(memory), "GB", 1, at_least=False)


def scores(seed: int) -> pl.DataFrame:
    numbers = pl.DataFrame(dict(zip(_SHAPE, np.indices(list(_SHAPE.values())).reshape(len(_SHAPE), -1), strict=True)))
    return numbers.select(
        condition=pl.format("condition{}", "condition"),
        seed="seed",
        benchmark=pl.format("benchmark{}", "benchmark"),
        cluster=pl.format("story{}", pl.col("item") // 4),
        item_id=pl.format("benchmark{}/item{}", "benchmark", "item"),
        score=pl.Series(np.random.default_rng(seed).random(len(numbers))),
    ).sample(fraction=1, shuffle=True, seed=seed)


def _run(path: Path) -> tuple[pl.DataFrame, float, float]:
    command = [os.fspath(Path(sys.executable).with_name("tomflow")), "compare", str(path), "--baseline", "condition0"]
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _MEASURED, *command], capture_output=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise DisagreementError(f"`tomflow compare` failed:\n{done.stderr.decode()[-2000:]}")
    return pl.read_csv(done.stdout), seconds, int(done.stderr.split()[-1]) * 1024 / 1e9
