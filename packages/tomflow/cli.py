"""The command line. Each command imports what it needs, so that `--help` stays quick."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from tomflow import layout
from tomflow.telemetry import switch_off_telemetry
from tomflow_core.errors import TomflowError

app = typer.Typer(
    help="Train, test and probe language models for Theory of Mind. Run a study with `snakemake all` in its folder.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Log = Annotated[Path, typer.Option(help="Where its output goes.")]


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    study: Annotated[str, typer.Option(metavar="NAME", help="The study to start from: demo, pilot or smoke.")] = "demo",
) -> None:
    """Write a study's folder, with git and DVC set up."""
    from tomflow.scaffold import create_study

    create_study(folder, study)
    print(f"Made {folder}. Edit its params.yaml, then run `snakemake all` there.", file=sys.stderr)


@app.command()
def summary(folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A study's folder.")] = Path()) -> None:
    """Print the main effects of the last completed study."""
    from tomflow.results import load_results
    from tomflow.summary import print_summary

    print_summary(load_results(folder))


@app.command()
def verify(
    repair: Annotated[bool, typer.Option("--repair", help="Drop those results, so the next run remakes them.")] = False,
) -> None:
    """Find results that are damaged or made from changed inputs."""
    from tomflow.integrity import find_faults
    from tomflow.plan import make_plan
    from tomflow.study_file import load_study

    plan = make_plan(load_study(layout.PARAMS))
    faults = find_faults(plan)
    for job, reason in faults.items():
        print(reason)
        if repair:
            plan.jobs[job].manifest.unlink()
    if not faults:
        finished = sum(job.manifest.exists() for job in plan.jobs.values())
        print(f"All {finished} finished results are intact.", file=sys.stderr)
    elif repair:
        print(f"Dropped {len(faults)} results. Run `snakemake all` to make them again.", file=sys.stderr)
    else:
        print(f"{len(faults)} results cannot be trusted. Run `tomflow verify --repair`.", file=sys.stderr)
        raise typer.Exit(1)


@app.command()
def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Serve the study's MLflow UI on loopback."""
    if not layout.MLFLOW_STORE.exists():
        raise TomflowError(f"There is no {layout.MLFLOW_STORE} here. Run `snakemake all` in a study's folder first.")
    print(f"MLflow: http://127.0.0.1:{port}", file=sys.stderr)
    store = ["--backend-store-uri", f"sqlite:///{layout.MLFLOW_STORE}"]
    address = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    # MLflow's runner for background jobs takes gigabytes, and browsing needs none.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *store, *address])


@app.command(hidden=True)
def job(manifest: Path, log: Log) -> None:
    """Make one result of the saved plan. The rules call this."""
    from tomflow.jobs.console import logging_to
    from tomflow.jobs.runner import find_job, run_job
    from tomflow.plan.saved import saved_plan

    with logging_to(log, manifest.parent.parent.name) as console:
        plan = saved_plan()
        run_job(plan, find_job(plan, manifest), console.progress)


@app.command(hidden=True)
def step(name: Literal["preflight", "publish", "track", "record"], log: Log) -> None:
    """Run a step that makes no result. The rules call this."""
    from tomflow.jobs.console import logging_to
    from tomflow.jobs.publish import publish, record
    from tomflow.plan.saved import saved_plan

    with logging_to(log, name) as console:
        if name == "preflight":
            from tomflow.jobs.preflight import preflight

            preflight(saved_plan())
        elif name == "publish":
            publish(saved_plan())
        elif name == "track":
            from tomflow.jobs.track import track

            track(saved_plan(), console.say)
        else:
            record(console.say)


def main() -> None:
    switch_off_telemetry()
    try:
        app()
    except (TomflowError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
