"""Several checkpoints on one loaded model, under Snakemake."""

import json
import shutil
from collections import Counter
from contextlib import chdir

import pytest
from filelock import FileLock

from cluster import one_node_cluster, polling_quickly
from studies import SMALL, edit, manifests, new_study, one, rules_run, run
from tomflow.runtime import locks
from tomflow.runtime.planning import load_plan

STUDY = {
    "grading": None,
    "training.dpo": None,
    "training.seeds": [0, 1],
    "training.sft": {"examples": 16, "epochs": 1, "learning_rate": 1e-2, "checkpoints": [1]},
    "benchmarks": {"belief_basics": {"stories": 4, "modes": ["choice", "generate"], "max_tokens": 4}},
}


def outputs(study):
    stored = {path: json.loads(text) for path, text in manifests(study).items()}
    return {path: each["outputs"] for path, each in stored.items() if each["kind"] in ("replies", "states")}


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    edit(study := new_study(tmp_path_factory.mktemp("engines") / "alone"), STUDY)
    run(study, "snakemake", "infer", "probe")
    return study


@pytest.fixture
def trained(alone, tmp_path):
    """A copy that has the adapters, and has asked them nothing."""
    study = shutil.copytree(alone, tmp_path / "study", ignore=shutil.ignore_patterns("infer", "probe", "work", "logs"))
    edit(study, {"models.tiny.inference": {"engines": 1}})
    return study


@pytest.mark.slow
def test_a_bad_adapter_fails_alone_and_every_result_is_as_from_a_job_of_its_own(alone, trained):
    file = one(trained, "results/train/tiny.tom.seed0.sft/*/adapter/adapter_model.safetensors")
    whole = file.read_bytes()
    file.write_bytes(whole[:-8])
    done = run(trained, "snakemake", "infer", "probe", check=False)
    assert done.returncode == 1
    ran = Counter(rules_run(done))
    assert (ran["serve"], ran["served_replies"], ran["served_states"], ran["replies"], ran["states"]) == (2, 3, 1, 0, 0)
    status = run(trained, "tomflow", "status", check=False).stdout
    assert [".seed0." in line.split()[1] for line in status.splitlines() if line.startswith("FAILED")] == [True] * 3
    assert "adapter_model.safetensors has changed since it was written" in status

    file.write_bytes(whole)
    before = manifests(trained)
    ran = Counter(rules_run(run(trained, "snakemake", "infer", "probe")))
    assert (ran["serve"], ran["served_replies"], ran["states"]) == (1, 2, 1)
    assert before.items() < manifests(trained).items()
    assert outputs(trained) == outputs(alone)
    assert len({each["replies.parquet"] for each in outputs(trained).values() if "replies.parquet" in each}) == 5
    assert not list(trained.glob("work/served/*"))


@pytest.mark.slow
def test_what_a_stopped_run_has_served_is_collected_without_a_model(alone, trained):
    run(trained, "snakemake", "infer", "--until", "serve")
    waiting = sorted(trained.glob("work/served/*/replies.parquet"))
    assert len(waiting) == 5
    waiting[0].write_bytes(b"")
    done = run(trained, "snakemake", "infer", check=False)
    assert rules_run(done).count("served_replies") == 4
    assert "serve" not in rules_run(done)
    assert "was damaged or out of date. Run the workflow again." in done.stdout
    assert rules_run(run(trained, "snakemake", "infer")).count("replies") == 1
    assert outputs(trained).items() < outputs(alone).items()


@pytest.mark.cluster
def test_a_group_is_one_submitted_job_which_goes_on_after_a_cancel(tmp_path):
    study = polling_quickly(new_study(tmp_path / "study"))
    edit(study, SMALL | {"models.tiny.inference.engines": 1, "tracking.mlflow": False})
    edit(study, {"gpu_jobs.cpus": 1}, "slurm/site.yaml")
    with chdir(study):
        second = FileLock(locks.of_job(load_plan().jobs["tiny.tom.sft.seed0.replies"]).absolute())
    with (
        one_node_cluster("a100") as cluster,
        cluster.running(study, "snakemake", "--profile", "slurm", "infer") as flow,
    ):
        flow.until(lambda: cluster.jobs(study, "sft"), every=0.5)
        with second:  # The group stands still after its first checkpoint.
            (first,) = flow.until(lambda: list(study.glob("work/served/*/manifest.json")), every=0.1)
            made = first.read_text()
            assert "RUNNING the group tiny.replies.1of1 in SLURM job" in cluster.run(study, "tomflow", "status").stdout
            cluster.run(study, "scancel", cluster.jobs(study, "serve")[0]["JobId"])
            flow.until(lambda: len(cluster.jobs(study, "serve")) == 2, every=0.5)
        flow.succeeds()
        asked = [(job["rule"], job["TresPerJob"], job["JobState"]) for job in cluster.jobs(study)]
    ended = [("sft", "COMPLETED"), ("serve", "CANCELLED"), ("serve", "COMPLETED")]
    assert asked == [(rule, "gres:gpu:1", state) for rule, state in ended]
    assert one(study, "results/infer/tiny.base.replies/*/manifest.json").read_text() == made
    assert one(study, "results/infer/tiny.tom.sft.seed0.replies/*/replies.parquet")
