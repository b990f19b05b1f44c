"""Tracking to a real `mlflow server` on loopback."""

import socket
import urllib.request
from contextlib import ExitStack, contextmanager, suppress

import pytest
from mlflow import MlflowClient

import tomflow
from interruptible import STEPS, job_process, new_interruptible_study, saved_step
from studies import SMALL, commit, manifest, one, rules_run, run, running
from tomflow_core.store import hash_files
from tomflow_core.tables import read_table

pytestmark = pytest.mark.slow
SFT = "tiny.tom.sft.seed0"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(folder, port, *command):
    def answers():
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).status == 200
        return False

    with running(folder, *command, "--port", port, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as server:
        server.until(answers, every=0.5)
        yield MlflowClient(f"http://127.0.0.1:{port}", f"http://127.0.0.1:{port}")


def runs_of(client):
    experiment = client.get_experiment_by_name("smoke")
    return {run.info.run_name: run for run in (client.search_runs([experiment.experiment_id]) if experiment else [])}


def contents(client):
    runs = client.search_runs([client.get_experiment_by_name("smoke").experiment_id])
    points = [len(client.get_metric_history(run.info.run_id, key)) for run in runs for key in sorted(run.data.metrics)]
    return len(runs), sum(points), len(client.search_model_versions())


def test_live_loss_then_an_outage_then_catching_up(tmp_path):
    study = new_interruptible_study(tmp_path / "study", SMALL)
    head, port = commit(study), free_port()
    (home := tmp_path / "server").mkdir()
    server = (home, port, "mlflow", "server", "--backend-store-uri", "sqlite:///store.db", "--workers", "1")
    remote = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}"}

    with ExitStack() as later:
        with serving(*server) as client:
            workflow = later.enter_context(running(study, "snakemake", "--cores", "1", "all", **remote))
            job = workflow.until(lambda: saved_step(study, "sft") and job_process(study, "tiny.tom.seed0.sft"))
            job.suspend()
            live = workflow.until(lambda: (run := runs_of(client).get(SFT)) and run.data.metrics and run, every=0.5)
            assert live.info.status == "RUNNING"
            assert 0 < len(client.get_metric_history(live.info.run_id, "loss")) < STEPS
        job.resume()
        workflow.succeeds()
    assert "WARNING: MLflow was not updated" in workflow.output
    assert "MLflow is behind" in run(study, "tomflow", "status", **remote).stdout

    with serving(*server) as client:
        assert rules_run(run(study, "snakemake", "all", **remote)) == ["all", "publish", "track"]
        synced = contents(client)
        run(study, "tomflow", "sync", **remote)
        assert contents(client) == synced
        assert synced[::2] == (3, 1)

        sft = runs_of(client)[SFT]
        assert (sft.info.run_id, sft.info.status) == (live.info.run_id, "FINISHED")
        losses = read_table(one(study, "results/train/*/*/curves.parquet"))["loss"].to_list()
        assert [point.value for point in client.get_metric_history(sft.info.run_id, "loss")] == losses
        (score,) = tomflow.load_results(study).scores.filter(checkpoint=SFT, metric="accuracy_likelihood").to_dicts()
        assert sft.data.metrics["implicature/accuracy_likelihood/ci_high"] == score["ci_high"]
        assert sft.data.tags["mlflow.source.git.commit"] == head
        assert sft.data.tags["items_fingerprint.implicature"] == manifest(study, "implicature.items")["fingerprint"]
        assert sft.data.params["sft.data_fingerprint"] == manifest(study, "tom.sft.examples")["fingerprint"]

        (version,) = client.search_model_versions()
        assert (version.name, version.run_id) == (f"smoke.{SFT}", sft.info.run_id)
        (tmp_path / "got").mkdir()
        client.download_artifacts(sft.info.run_id, "adapter", str(tmp_path / "got"))
        got, trained = (
            hash_files(each) for each in (tmp_path / "got/adapter", one(study, "results/train/*/*/adapter"))
        )
        assert got["adapter_model.safetensors"] == trained["adapter_model.safetensors"]
        assert got == hash_files(one(study, "work/registered/*"))
        findings = runs_of(client)["findings"].info.run_id
        assert "report/index.html" in [each.path for each in client.list_artifacts(findings, "report")]

    with serving(study, free_port(), "tomflow", "ui") as client:
        (version,) = client.search_model_versions()
        assert version.source == one(study, "work/registered/*").as_uri()
        assert runs_of(client)[SFT].data.metrics == sft.data.metrics
