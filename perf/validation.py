"""How often each planted truth is found: `python -m perf.validation --seeds 1 2 3 4 5 --folder runs/validations`.

It runs the study once for each seed, in a folder of its own. A run that is finished is not repeated.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from ruamel.yaml import YAML

from perf.measuring import measured
from perf.reseeding import IN_A_NAME, reseeded
from tomflow.results import load_results
from tomflow.runtime import bundle, layout
from tomflow.runtime.planning import load_plan
from tomflow.runtime.publication import is_published
from tomflow.steps.validation.tables import place_of
from tomflow_core.errors import TomflowError
from tomflow_core.spreadsheets import write_csv
from tomflow_report.content import split


@dataclass(frozen=True)
class Run:
    table: pl.DataFrame
    """Its validation.csv."""
    seconds: float | None
    """None if it was not made in one go, from an empty folder."""


def run_with(study: str, seed: int, folder: Path, cores: int | None) -> Run:
    own, timing = folder / f"seed{seed}", folder / f"seed{seed}.json"
    params = reseeded(YAML(typ="safe", pure=True).load(bundle.studies()[study]), seed)
    if not params.get("validation"):
        raise TomflowError(f"The study {study} has no `validation` section.")
    if not (own / layout.PARAMS).exists():
        measured(folder, "tomflow", "init", own, "--study", study)
    YAML().dump(params, own / layout.PARAMS)
    with chdir(own):
        plan = load_plan()
        is_finished, is_fresh = is_published(plan), not any(job.manifest.exists() for job in plan.jobs.values())
    if not is_finished:
        timing.unlink(missing_ok=True)
        cost = measured(own, "snakemake", "all", "--cores", cores or "all")
        if is_fresh:
            timing.write_text(json.dumps({"format": 1, "seconds": cost.seconds, "cpu": cost.cpu, "cores": cores}))
    return Run(load_results(own).validation, json.loads(timing.read_text())["seconds"] if timing.exists() else None)


def tally(runs: Mapping[int, Run | None]) -> str:
    """In Markdown. None is a run that failed, in which nothing counts as found."""
    heading = ["Planted truth", "Expected", "Found", *(f"Seed {seed}" for seed in runs)]
    finished = {seed: split(run.table, "check") for seed, run in runs.items() if run}
    lines = [heading, ["---"] * len(heading)]
    for check in next(iter(finished.values()), ()):
        lines += _lines(check, [finished[seed][check] if run else None for seed, run in runs.items()])
    minutes = (
        "failed" if not run else f"{run.seconds / 60:.1f}" if run.seconds else "resumed" for run in runs.values()
    )
    lines.append(["Minutes", "", "", *minutes])
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _lines(check: str, by_seed: list[pl.DataFrame | None]) -> Iterator[list[str]]:
    """One for the truth, and one for each of its look-ups."""
    held = [rows is not None and rows["holds"].all() for rows in by_seed]
    yield [f"**{check}**", "", f"**{sum(held)} of {len(held)}**", *("found" if each else "NOT found" for each in held)]
    for n, first in enumerate(next(rows for rows in by_seed if rows is not None).to_dicts()):
        found = [None if rows is None else rows.row(n, named=True) for rows in by_seed]
        cells = (f"{row['measured'] or row['found']}{'' if row['holds'] else ' ✗'}" if row else "" for row in found)
        count = sum(bool(row and row["holds"]) for row in found)
        yield [IN_A_NAME.sub("N", place_of(first)), first["expected"], f"{count} of {len(found)}", *cells]


def main() -> int:
    """1 if a run failed. A truth that was not found is a result."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", required=True, help="0 is the study file's own seeds.")
    parser.add_argument("--folder", type=Path, required=True, help="For the runs, found.md and found.csv.")
    parser.add_argument("--cores", type=int, help="By default all.")
    parser.add_argument("--study", default="validation", choices=sorted(bundle.studies()))
    given = parser.parse_args()
    (folder := given.folder.resolve()).mkdir(parents=True, exist_ok=True)
    runs: dict[int, Run | None] = {}
    for seed in dict.fromkeys(given.seeds):
        print(f"Seed {seed}, in {folder / f'seed{seed}'}", file=sys.stderr, flush=True)
        try:
            runs[seed] = run_with(given.study, seed, folder, given.cores)
        except TomflowError as error:
            runs[seed] = None
            print(f"  No result. {error}", file=sys.stderr)
        (folder / "found.md").write_text(tally(runs) + "\n", encoding="utf-8")
        tables = [run.table.with_columns(seed=seed) for seed, run in runs.items() if run]
        if tables:
            write_csv(folder / "found.csv", pl.concat(tables))
        else:
            (folder / "found.csv").unlink(missing_ok=True)
    print(tally(runs))
    return int(None in runs.values())


if __name__ == "__main__":
    sys.exit(main())
