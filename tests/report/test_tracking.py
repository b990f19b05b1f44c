import math
import sqlite3
from dataclasses import replace

import polars as pl
import pytest
from mlflow import MlflowClient
from sqlalchemy import NullPool, create_engine

from tomflow_report.runs import CheckpointRun
from tomflow_report.tracking import flushed_once, sync


def scores(low):
    return pl.DataFrame({"benchmark": "b", "metric": "m", "value": [0.5], "ci_low": [low], "ci_high": [0.9]})


@pytest.mark.lengthy
def test_syncing_again_adds_only_what_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    run = CheckpointRun(
        "m.sft", "1", None, {"a": {"b": 1}}, {}, pl.DataFrame({"step": [1, 2], "loss": [2.0, 1.0]}), scores(0.1)
    )

    def rows_after(run):
        sync(uri, "study", [run])
        with sqlite3.connect(tmp_path / "mlflow.db") as store:
            return [
                store.execute(f"select count(*) from {table}").fetchone()[0] for table in ("runs", "metrics", "params")
            ]

    assert rows_after(run) == rows_after(run) == [1, 5, 1]
    undefined = replace(run, scores=scores(None))
    assert rows_after(undefined) == rows_after(undefined) == [1, 6, 1]
    (stored,) = MlflowClient(uri).search_runs(["1"])
    assert math.isnan(stored.data.metrics["b/m/ci_low"])
    rows_after(replace(run, scores=scores(0.1).with_columns(benchmark=pl.lit("other"))))
    (stored,) = MlflowClient(uri).search_runs(["1"])
    assert (math.isnan(stored.data.metrics["b/m"]), stored.data.metrics["other/m"]) == (True, 0.5)
    assert rows_after(replace(run, identity="other weights"))[0] == 2


def test_only_the_studys_own_store_does_not_wait_for_the_disk_and_only_during_a_sync(tmp_path):
    def waits(name):
        with create_engine(f"sqlite:///{tmp_path / name}", poolclass=NullPool).connect() as connection:
            return bool(connection.exec_driver_sql("PRAGMA synchronous").scalar())

    with flushed_once(tmp_path / "own.db"):
        assert (waits("own.db"), waits("shared.db")) == (False, True)
    assert waits("own.db")
