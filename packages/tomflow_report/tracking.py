"""Syncing checkpoints to MLflow. A second sync adds nothing, and one that broke off is completed by the next."""

import math
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from sqlalchemy import Engine, event

from tomflow_report.runs import CheckpointRun, TrackingError

_IDENTITY = "tomflow.checkpoint_id"
_SCORE_PARTS = {"value": "", "ci_low": "/ci_low", "ci_high": "/ci_high"}


def sync(uri: str, study: str, runs: Sequence[CheckpointRun]) -> None:
    """`runs` lists each parent before its children."""
    # By default, MLflow waits some minutes for a server that is down.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    try:
        client = MlflowClient(uri, registry_uri=uri)
        experiment = _experiment(client, study)
        ids: dict[str, str] = {}
        for run in runs:
            stored = _sync_run(client, experiment, run, ids)
            ids[run.identity] = stored.info.run_id
            if run.adapter:
                _register(client, f"{study}.{run.name}", stored, run, upload=uri.startswith("http"))
    except Exception as error:  # Each kind of store fails in its own way, and none may fail the study.
        reason = str(error).partition("\n")[0][:300]
        raise TrackingError(f"MLflow was not updated ({type(error).__name__}: {reason}).") from error


@contextmanager
def flushed_once(store: Path) -> Iterator[None]:
    """For a study's own SQLite store, which can be rebuilt. MLflow waits for the disk hundreds of times to make one,
    and a dozen times for each run. A killed process still leaves it sound: only a failure of the machine may not."""

    def relax(connection: Any, _: object) -> None:
        if isinstance(connection, sqlite3.Connection):
            _, _, file = connection.execute("PRAGMA database_list").fetchone()
            if Path(file).resolve() == store.resolve():
                connection.execute("PRAGMA synchronous = OFF")

    event.listen(Engine, "connect", relax)
    try:
        yield
    finally:
        event.remove(Engine, "connect", relax)
        with suppress(OSError), store.open("rb") as file:
            os.fsync(file.fileno())


def _experiment(client: Any, study: str) -> str:
    if found := client.get_experiment_by_name(study):
        return str(found.experiment_id)
    # Without this tag the UI opens on traces, of which there are none.
    return str(client.create_experiment(study, tags={"mlflow.experimentKind": "custom_model_development"}))


def _find(client: Any, experiment: str, identity: str) -> Any:
    return next(iter(client.search_runs([experiment], f"tags.`{_IDENTITY}` = '{identity}'")), None)


def _id_of(stored: Any) -> str | None:
    return stored and str(stored.info.run_id)


def _sync_run(client: Any, experiment: str, run: CheckpointRun, ids: dict[str, str]) -> Any:
    """`ids` are those of the runs that were just synced, by their identity."""
    notes = dict(run.notes)
    if run.parent and (parent := ids.get(run.parent[1]) or _id_of(_find(client, experiment, run.parent[1]))):
        notes |= {"parent_checkpoint": run.parent[0], "parent_run_id": parent}
    stored = _find(client, experiment, run.identity)
    stored = stored or client.create_run(experiment, run_name=run.name, tags={_IDENTITY: run.identity} | notes)
    run_id, now = stored.info.run_id, int(time.time() * 1000)
    metrics = []
    if run.scores is not None:
        metrics += [Metric(key, value, now, 0) for key, value in _changed_scores(run.scores, stored.data.metrics)]
    if run.curves is not None and stored.info.status != "FINISHED":
        for key in run.curves.columns[1:]:
            logged = {point.step for point in client.get_metric_history(run_id, key)}
            points = run.curves.select("step", key).drop_nulls().iter_rows()
            metrics += [Metric(key, value, now, step) for step, value in points if step not in logged]
    params = [Param(key, value) for key, value in _flatten(run.settings) if key not in stored.data.params]
    tags = [RunTag(key, value) for key, value in notes.items() if stored.data.tags.get(key) != value]
    client.log_batch(run_id, metrics=metrics, params=params, tags=tags)
    if stored.info.status not in (run.status, "FINISHED"):
        (client.update_run if run.status == "RUNNING" else client.set_terminated)(run_id, status=run.status)
    return stored


def _register(client: Any, name: str, stored: Any, run: CheckpointRun, *, upload: bool) -> None:
    """A local store points to the adapter where it lies. A server takes no path on its client, so it gets a copy."""
    assert run.adapter
    run_id = stored.info.run_id
    if client.search_model_versions(f"run_id = '{run_id}'"):
        return
    source = run.adapter.as_uri()
    if upload:
        client.log_artifacts(run_id, str(run.adapter), "adapter")
        source = f"{stored.info.artifact_uri}/adapter"
    try:
        client.create_registered_model(name, description="A LoRA adapter, in peft's format.")
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    client.create_model_version(name, source, run_id=run_id, tags={"base_model": run.settings["weights"]})


def _changed_scores(scores: pl.DataFrame, stored: dict[str, float]) -> Iterator[tuple[str, float]]:
    wanted = dict.fromkeys(key for key in stored if "/" in key) | {
        f"{row['benchmark']}/{row['metric']}{suffix}": row[column]
        for row in scores.iter_rows(named=True)
        for column, suffix in _SCORE_PARTS.items()
    }
    for key, value in wanted.items():
        # MLflow cannot delete a metric, so one that is undefined now, or no longer measured, is overwritten with NaN.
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
