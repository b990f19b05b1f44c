"""Syncing a study to MLflow. A second sync adds nothing, and one that broke off is completed by the next."""

import math
import os
import shutil
import sqlite3
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from sqlalchemy import Engine, event

from tomflow_core.spreadsheets import write_csv
from tomflow_report.findings_run import NAME, FindingsRun
from tomflow_report.registry import Repoint, register_a_copy, register_in_place
from tomflow_report.runs import ITEMS_TAG, CheckpointRun, TrackingError

_IDENTITY = "tomflow.checkpoint_id"
_FINDINGS = "tomflow.findings_id"
_CURRENT = "in_current_study"
_SCORE_PARTS = {"value": "", "ci_low": "/ci_low", "ci_high": "/ci_high"}


def sync(
    uri: str,
    study: str,
    runs: Sequence[CheckpointRun],
    findings: FindingsRun | None = None,
    repoint: Repoint | None = None,
) -> None:
    """`runs` lists each parent before its children. With `findings`, they are all that the study has."""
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
            if run.registered and uri.startswith("http"):
                register_a_copy(client, f"{study}.{run.name}", stored, run.registered, run.settings["weights"])
            elif run.registered:
                register_in_place(
                    client, f"{study}.{run.name}", stored, run.registered, run.settings["weights"], repoint
                )
        if findings:
            _mark_the_current(client, experiment, ids)
            _sync_findings(client, experiment, findings)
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
    if run.scores is not None:
        for key in [key for key in stored.data.tags if key.startswith(ITEMS_TAG) and key not in notes]:
            client.delete_tag(run_id, key)
    if stored.info.status not in (run.status, "FINISHED"):
        (client.update_run if run.status == "RUNNING" else client.set_terminated)(run_id, status=run.status)
    return stored


def _sync_findings(client: Any, experiment: str, findings: FindingsRun) -> None:
    """The earlier ones go first, so that a sync that breaks off leaves no findings rather than old ones."""
    kept = False
    for stored in _all_with(client, experiment, _FINDINGS):
        if not kept and (stored.data.tags[_FINDINGS], stored.info.status) == (findings.identity, "FINISHED"):
            kept = True
        else:
            client.delete_run(stored.info.run_id)
            if Path(stored.info.artifact_uri).is_relative_to(Path.cwd()):  # It can be made again from results/.
                shutil.rmtree(stored.info.artifact_uri, ignore_errors=True)
    if kept:
        return
    tags, now = {_FINDINGS: findings.identity} | findings.notes, int(time.time() * 1000)
    run_id = client.create_run(experiment, run_name=NAME, tags=tags).info.run_id
    client.log_batch(run_id, metrics=[Metric(key, value, now, 0) for key, value in findings.metrics.items()])
    with TemporaryDirectory() as folder:
        for name, source in findings.files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, Path(folder, name))
        for name, table in findings.tables.items():
            write_csv(Path(folder, f"{name}.csv"), table)
        client.log_artifacts(run_id, folder)
    client.set_terminated(run_id)


def _mark_the_current(client: Any, experiment: str, identities: Container[str]) -> None:
    """The run of a checkpoint that the study no longer has is kept, with the scores that it last had."""
    for stored in _all_with(client, experiment, _IDENTITY):
        if stored.data.tags.get(_CURRENT) != (current := str(stored.data.tags[_IDENTITY] in identities).lower()):
            client.set_tag(stored.info.run_id, _CURRENT, current)


def _all_with(client: Any, experiment: str, tag: str) -> list[Any]:
    found, token = [], None
    while True:
        page = client.search_runs([experiment], f"tags.`{tag}` != ''", page_token=token)
        found += page
        if not (token := page.token):
            return found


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
