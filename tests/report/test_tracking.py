import math
import sqlite3
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from mlflow import MlflowClient
from sqlalchemy import NullPool, create_engine

from tomflow.runtime import mlflow_store
from tomflow_report.findings_run import findings_run
from tomflow_report.runs import CheckpointRun, Registered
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


def findings(identity, effects, claims):
    """`effects` are by benchmark, and `claims` are rows of a claim, a model and a verdict."""
    sides = {"metric": "m", "condition": "m.sft", "baseline": "m.base"}
    rows = [
        {"benchmark": name, **sides, "effect": value, "withheld": name == "judged"} for name, value in effects.items()
    ]
    said = pl.DataFrame(claims, schema=["claim", "model", "verdict"], orient="row")
    said = said.with_columns(statement=pl.col("claim") + " ![x](y) <b>", withheld=False)
    tables = {"scores": scores(0.1).with_columns(withheld=False), "effects": pl.DataFrame(rows), "claims": said}
    return findings_run(identity, tables, {})


@pytest.mark.slow
def test_a_moved_store_keeps_its_versions_and_no_stale_finding(tmp_path, monkeypatch):
    def synced(*arguments):
        sync(uri := f"sqlite:///{Path.cwd()}/mlflow.db", "study", *arguments, mlflow_store.repoint)
        client = MlflowClient(uri, uri)
        return client, {run.info.run_name: run for run in client.search_runs(["1"])}

    (old := tmp_path / "an_old%").mkdir()
    monkeypatch.chdir(old)
    notes = {"items_fingerprint.b": "1", "items_fingerprint.gone": "2"}
    kept, dropped = (
        CheckpointRun(name, name, None, {"weights": "w"}, notes, None, scores(0.1), Registered(old / name, "adapter"))
        for name in ("m.kept", "m.dropped")
    )
    claims = [("both", "a", "supported"), ("both", "b, c", "contradicted"), ("gone", "a", "inconclusive")]
    client, runs = synced([kept, dropped], findings("1", {"b": 0.25, "gone": 0.5, "judged": 0.75}, claims))
    first = runs["findings"].data
    assert first.metrics == {"effect/b/m/m.sft vs m.base": 0.25, "effect/gone/m/m.sft vs m.base": 0.5}
    assert (first.tags["claim.both"], first.tags["claim.gone"]) == ("a: supported; b, c: contradicted", "inconclusive")
    assert r"both !\[x\](y) \<b\>" in first.tags["mlflow.note.content"]
    client.set_registered_model_alias("study.m.kept", "best", "1")

    monkeypatch.chdir(new := old.rename(tmp_path / "new"))
    mlflow_store.follow_the_folder()
    kept = replace(kept, notes={"items_fingerprint.b": "1"}, registered=Registered(new / "packaged", "adapter"))
    arguments = [kept], findings("2", {"b": 0.125}, claims[:1])
    (_, before), (client, runs) = synced(*arguments), synced(*arguments)
    second = runs["findings"]
    assert second.info.run_id == before["findings"].info.run_id
    assert second.data.metrics == {"effect/b/m/m.sft vs m.base": 0.125}
    assert {key: value for key, value in second.data.tags.items() if "claim" in key} == {"claim.both": "supported"}
    assert [path.parent for path in new.rglob("effects.csv")] == [Path(second.info.artifact_uri)]
    assert [runs[name].data.tags["in_current_study"] for name in ("m.kept", "m.dropped")] == ["true", "false"]
    assert "items_fingerprint.gone" not in runs["m.kept"].data.tags
    assert client.get_model_version_by_alias("study.m.kept", "best").source == (new / "packaged").as_uri()
    assert client.get_model_version_download_uri("study.m.dropped", "1") == (new / "m.dropped").as_uri()
    assert (len(client.search_model_versions()), old.exists()) == (2, False)


def test_only_the_studys_own_store_does_not_wait_for_the_disk_and_only_during_a_sync(tmp_path):
    def waits(name):
        with create_engine(f"sqlite:///{tmp_path / name}", poolclass=NullPool).connect() as connection:
            return bool(connection.exec_driver_sql("PRAGMA synchronous").scalar())

    with flushed_once(tmp_path / "own.db"):
        assert (waits("own.db"), waits("shared.db")) == (False, True)
    assert waits("own.db")
