"""Several checkpoints on one loaded model, under Snakemake."""

import json
import shutil
from collections import Counter

import pytest

from studies import edit, manifests, new_study, one, rules_run, run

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
