"""The commands that rules and jobs call. Each imports what it needs, since every other command loads this module."""

from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer()
Log = Annotated[Path, typer.Option(help="Where its output goes.")]


@app.command(hidden=True)
def job(manifest: Path, log: Log) -> None:
    """Make one result of the saved plan. The rules call this."""
    from tomflow.runtime.console import logging_to
    from tomflow.runtime.graph import Job
    from tomflow.runtime.runner import find_job, run_job
    from tomflow.runtime.saved import saved_plan

    name = Job.id_at(manifest)
    with logging_to(log, name, f"{name}.{manifest.parent.name}") as console:
        plan = saved_plan()
        run_job(plan, find_job(plan, manifest), console.progress)


@app.command(hidden=True)
def serve(group: str, log: Log) -> None:
    """Run the jobs of the saved plan that share one loaded model. The rules call this."""
    from tomflow.runtime.console import logging_to
    from tomflow.runtime.notes import OF_GROUP
    from tomflow.runtime.saved import saved_plan
    from tomflow.steps.infer.serve import serve

    with logging_to(log, group, group + OF_GROUP) as console:
        serve(saved_plan(), group, console)


@app.command(hidden=True)
def step(name: Literal["writers", "preflight", "publish", "watch", "track", "record"], log: Log) -> None:
    """Run a step that makes no result. The rules call this."""
    from tomflow.runtime.console import logging_to
    from tomflow.runtime.saved import saved_plan
    from tomflow.steps.report.publish import publish, record

    with logging_to(log, name, name) as console:
        if name == "writers":
            from tomflow.runtime.preflight import check_writers

            check_writers(saved_plan())
        elif name == "preflight":
            from tomflow.runtime.preflight import preflight

            preflight(saved_plan())
        elif name == "publish":
            publish(saved_plan())
        elif name == "watch":
            from tomflow.steps.report.track import watch

            watch(saved_plan())
        elif name == "track":
            from tomflow.steps.report.track import track

            track(saved_plan(), console.say)
        else:
            record(saved_plan(), console.say)


@app.command(hidden=True)
def time_left() -> None:
    """Keep estimating the time left of the jobs that standard input names. The run starts this."""
    from tomflow.commands.progress.estimating import keep_estimating
    from tomflow.runtime.saved import saved_plan

    keep_estimating(saved_plan())


@app.command(hidden=True)
def fork_server(socket: int, imports: str) -> None:
    """Fork the jobs of one run. The run starts this."""
    import json

    from tomflow.cli import main
    from tomflow.runtime.fork_server import serve
    from tomflow.runtime.saved import saved_plan

    saved_plan()  # It is kept, so no job reads it again.
    serve(socket, main, json.loads(imports))


@app.command(hidden=True)
def check_node(order: str) -> None:
    """Look at this node. The job of `check --cluster` calls this."""
    from tomflow.commands.cluster.messages import Order
    from tomflow.commands.cluster.node import look_at_node

    look_at_node(Order.model_validate_json(order))
