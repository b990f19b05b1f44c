"""The study's checkpoints as MLflow runs. All comes from results/, so the store can be rebuilt."""

from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from tomflow import layout
from tomflow.plan.graph import Job, Plan
from tomflow.plan.stats import EstimatesSpec
from tomflow.plan.train import Label
from tomflow.publication import tracking_state, tracking_uri
from tomflow_core.files import write_atomically
from tomflow_core.hashing import digest
from tomflow_core.store import read_manifest
from tomflow_core.tables import read_table
from tomflow_report.tracking import CheckpointRun, TrackingError, sync


def track(plan: Plan, say: Callable[[str], None]) -> None:
    estimates = plan.of_kind("estimates")[0]
    scores = read_table(estimates.directory / "scores.parquet")
    runs = [_run(plan, label, scores) for label in EstimatesSpec.model_validate(estimates.settings).checkpoints]
    try:
        sync(tracking_uri(), plan.study.name, runs)
    except TrackingError as error:
        say(f"WARNING: MLflow was not updated ({error}). The results are safe, and the next run tries again.")
    else:
        write_atomically(layout.TRACKED, tracking_state(plan))


def _run(plan: Plan, label: Label, scores: pl.DataFrame) -> CheckpointRun:
    replies = plan.jobs[f"{label.name}.replies"]
    model, adapter = plan.jobs[replies.inputs["model"]], plan.jobs.get(replies.inputs.get("adapter", ""))
    settings: dict[str, Any] = label.model_dump(exclude_none=True) | {
        "weights": read_manifest(model.directory).facts["resolved"],
        "format": replies.settings["format"],
        "dtype": replies.settings["dtype"],
    }
    for stage in _training(plan, adapter):
        examples = plan.jobs[stage.inputs["examples"]]
        # From the manifest: settings outside the fingerprint may have changed since, and MLflow's cannot.
        settings |= read_manifest(stage.directory).settings
        settings[stage.kind] |= {"data": examples.settings["data"], "data_fingerprint": examples.fingerprint}
    weights = read_manifest((adapter or model).directory)
    return CheckpointRun(
        name=label.name,
        identity=digest([label.name, settings, weights.content])[:16],
        parent=label.parent.name if label.parent else None,
        settings=settings,
        notes={
            "result": str((adapter or model).directory),
            "engine": plan.study.inference.engine,
            "confidence": str(plan.study.stats.confidence),
        },
        curves=read_table(adapter.directory / "curves.parquet") if adapter else None,
        scores=scores.filter(checkpoint=label.name),
    )


def _training(plan: Plan, adapter: Job | None) -> Iterator[Job]:
    """The jobs that made an adapter, last first."""
    while adapter:
        yield adapter
        adapter = plan.jobs.get(adapter.inputs.get("adapter", ""))
