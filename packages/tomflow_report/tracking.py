"""Syncing checkpoints to MLflow. A second sync adds nothing."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag

_IDENTITY = "tomflow.checkpoint_id"
_SCORE_PARTS = {"value": "", "ci_low": "/ci_low", "ci_high": "/ci_high"}


class TrackingError(Exception):
    pass


@dataclass(frozen=True)
class CheckpointRun:
    name: str
    identity: str
    """Other weights or settings under the same name are another run."""
    parent: str | None
    """The name of the checkpoint that this one was trained from."""
    settings: dict[str, Any]
    notes: dict[str, str]
    """Tags, which unlike settings may change."""
    curves: pl.DataFrame | None
    scores: pl.DataFrame


def sync(uri: str, study: str, runs: Sequence[CheckpointRun]) -> None:
    """`runs` lists each parent before its children."""
    # By default, MLflow waits some minutes for a server that is down.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    try:
        client = MlflowClient(uri)
        experiment = _experiment(client, study)
        ids: dict[str, str] = {}
        for run in runs:
            lineage = {"parent_checkpoint": run.parent, "parent_run_id": ids[run.parent]} if run.parent else {}
            ids[run.name] = _sync_run(client, experiment, run, lineage)
    except Exception as error:  # Each kind of store fails in its own way, and none may fail the study.
        raise TrackingError(f"{type(error).__name__}: {str(error).partition(chr(10))[0][:300]}") from error


def _experiment(client: Any, study: str) -> str:
    if found := client.get_experiment_by_name(study):
        return str(found.experiment_id)
    # Without this tag the UI opens on traces, of which there are none.
    return str(client.create_experiment(study, tags={"mlflow.experimentKind": "custom_model_development"}))


def _sync_run(client: Any, experiment: str, run: CheckpointRun, lineage: dict[str, str]) -> str:
    found = client.search_runs([experiment], f"tags.`{_IDENTITY}` = '{run.identity}'")
    stored = found[0] if found else client.create_run(experiment, run_name=run.name, tags={_IDENTITY: run.identity})
    run_id = str(stored.info.run_id)
    now = int(time.time() * 1000)
    metrics = [Metric(key, value, now, 0) for key, value in _changed_scores(run.scores, stored.data.metrics)]
    if run.curves is not None and stored.info.status != "FINISHED":
        for key in run.curves.columns[1:]:
            logged = {point.step for point in client.get_metric_history(run_id, key)}
            points = run.curves.select("step", key).iter_rows()
            metrics += [Metric(key, value, now, step) for step, value in points if step not in logged]
    params = [Param(key, value) for key, value in _flatten(run.settings) if key not in stored.data.params]
    tags = [RunTag(key, value) for key, value in (run.notes | lineage).items() if stored.data.tags.get(key) != value]
    client.log_batch(run_id, metrics=metrics, params=params, tags=tags)
    if stored.info.status != "FINISHED":
        client.set_terminated(run_id)
    return run_id


def _changed_scores(scores: pl.DataFrame, stored: dict[str, float]) -> Iterator[tuple[str, float]]:
    for row in scores.iter_rows(named=True):
        for column, suffix in _SCORE_PARTS.items():
            key, value = f"{row['benchmark']}/{row['metric']}{suffix}", row[column]
            # MLflow cannot delete a metric, so one that has become undefined is overwritten with NaN.
            if value is None and not math.isnan(stored.get(key, math.nan)):
                yield key, math.nan
            elif value is not None and value != stored.get(key):
                yield key, value


def _flatten(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value)
