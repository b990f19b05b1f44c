"""The failures of `tomflow check --cluster` that a one-node SLURM cannot be made to show."""

import fcntl
import os
import signal
import time
from pathlib import Path

import pytest

from tomflow.commands.cluster import job, node
from tomflow.commands.cluster.messages import Order, findings_in
from tomflow.runtime.loading import EngineSpec
from tomflow_models.devices import Gpus


@pytest.fixture
def order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(node, "_LATENCY", 0)
    monkeypatch.setattr(job, "_LATENCY", 0)
    engine = EngineSpec(format="plain", dtype="float32", inference={"engine": "vllm", "gpu_memory": 0.1})
    places = {"setup": None, "folders": {"Storage": tmp_path}, "inputs": [tmp_path / "gone"], "lock": tmp_path / "lock"}
    return Order(name="check", host="login1", gpus=2, engine=engine, needs_torch=True, **places)


def look(order, subject):
    level, text = node.looks(order)[subject][0]()
    return f"{level} {text}"


def test_a_look_that_hangs_crashes_or_raises_hides_no_other(capfd):
    node.look_apart("hangs", lambda: time.sleep(60), 0.1)
    node.look_apart("crashes", lambda: os.kill(os.getpid(), signal.SIGKILL), 60)
    node.look_apart("raises", lambda: 1 / 0, 60)
    node.look_apart("works", lambda: (print("no end of line", end=""), ("ok", "fine"))[1], 60)
    found = findings_in(capfd.readouterr().out)
    assert [each.level for each in found] == ["PROBLEM", "PROBLEM", "PROBLEM", "ok"]
    for each, words in zip(found, ("no answer", "status -9", "ZeroDivisionError", "fine"), strict=True):
        assert words in each.text


def test_a_folder_of_the_same_name_is_not_a_shared_one(order):
    assert look(order, "Storage").startswith("PROBLEM The node does not see")
    assert look(order, f"Models in {order.inputs[0]}").startswith("PROBLEM The node cannot read")
    Path(".check").touch()
    assert look(order, "Storage").startswith("ok")


def test_a_lock_must_be_seen_to_be_held(order):
    assert "PROBLEM They cannot be tried" in look(order, "Locks")
    with order.lock.open("w") as held:
        assert "PROBLEM The node took a lock" in look(order, "Locks")
        fcntl.flock(held, fcntl.LOCK_EX)
        assert look(order, "Locks") == "ok One that login1 holds is held here too."


def test_fewer_gpus_than_were_asked_for_are_a_problem(order, monkeypatch):
    for count, start in ((1, "PROBLEM torch 2 computes on A100. The job asked for 2."), (2, "ok")):
        seen = Gpus(owner="torch", torch="2", cuda="13.0", rocm=None, cards=["A100"] * count)
        monkeypatch.setattr(Gpus, "seen", lambda vllm, seen=seen: seen)
        assert look(order, "GPU in torch").startswith(start)


@pytest.mark.parametrize(
    ("sbatch", "squeue", "words"),
    [
        ("echo 'Invalid account' >&2; exit 1", "", "SLURM refused it (Invalid account)"),
        ("echo 7", "echo '7|FAILED|None'", "left no log, so the node probably cannot write"),
        ("echo 7", "", "left no log"),
        ("echo 7; echo 'tomflow: not found' > logs/check.log", "echo '7|FAILED|None'", "ends with: tomflow: not found"),
        ("echo 7", "echo '7|PENDING|QOSMaxGRESPerJob'", "can never start"),
        ("echo 7", "echo down >&2; exit 1", "whether SLURM is down"),
        ("echo 7", "echo '7|COMPLETING|None'", "still COMPLETING after its time limit"),
    ],
)
def test_it_ends_and_cancels_whatever_becomes_of_the_job(order, monkeypatch, sbatch, squeue, words):
    for name, text in {"sbatch": sbatch, "squeue": squeue, "scancel": 'echo "$@" > cancelled'}.items():
        Path(name).write_text(f"#!/bin/sh\n{text}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(job, "_GRACE", -60 * job.MINUTES)
    (finding,) = job.follow(order, {"runtime": None, "cpus_per_task": 1}, wait=0)
    assert (finding.level, words in finding.text) == ("PROBLEM", True), finding.text
    assert Path("cancelled").read_text() == "--name=check\n"


@pytest.mark.vllm
def test_vllm_says_what_it_sees_and_runs_the_adapter(order):
    assert "chooses the device cpu" in look(order, "GPU in vLLM")
    assert look(order, "Engine").endswith("scored and wrote through vllm in float32, but on the CPU.")
