"""`tomflow check --cluster` under a real SLURM, whose GPUs are pretend ones."""

import re
import signal

import pytest

from cluster import one_node_cluster, polling_quickly
from studies import SMALL, edit, new_study

pytestmark = pytest.mark.cluster
CHECK = ("tomflow", "check", "--cluster")
SITE = "slurm/site.yaml"


@pytest.fixture(scope="module")
def cluster():
    with one_node_cluster() as started:
        yield started


def submitted(cluster, study):
    lines = cluster.run(study, "scontrol", "--oneliner", "show", "job").stdout.splitlines()
    return [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines if f"WorkDir={study} " in line]


def test_one_job_with_the_sites_request_reports_every_subject_whatever_fails(cluster, tmp_path):
    variables = {"TOMFLOW_STORAGE": tmp_path / "scratch", "TOMFLOW_VLLM_PYTHON": "none", "CUDA_VISIBLE_DEVICES": ""}
    study = new_study(tmp_path / "study", **variables)
    edit(study, SMALL | {"models.tiny.training.gpus": 2})
    # Only on the node, it moves the model cache, names a compiler that is not there, and fails.
    (study / "slurm/setup.sh").write_text(
        f'if [ -n "$SLURM_JOB_ID" ]; then export HF_HUB_CACHE={tmp_path}/local CC=absent; (exit 3); fi\n'
    )
    site = {
        "account": "lab,other",
        "setup": "slurm/setup.sh",
        "gpu_jobs.gpu_type": "a100",
        "models.tiny": {"memory_gb": 3},
    }
    edit(study, site | {"gpu_jobs.sbatch_options": ["--nice=7"]}, SITE)
    done = cluster.run(study, *CHECK, check=False, **variables)

    (job,) = submitted(cluster, study)
    asked = [job[key] for key in ("Account", "Partition", "TresPerJob", "MinMemoryNode", "CPUs/Task", "Nice")]
    assert (asked, job["TimeLimit"]) == (["lab", "gpu", "gres:gpu:a100:2", "3000M", "4", "7"], "00:20:00")
    found = {subject: rest for subject, *rest in re.findall(r"^(?=\w+ +([^:]+))(\w+) +[^:]+: (.*)", done.stdout, re.M)}
    expected = {
        "Setup script": ("PROBLEM", "ends with status 3"),
        "Study's folder": ("ok", "shared and writable"),
        "Storage": ("ok", f"{tmp_path}/scratch is shared"),
        "Folder work": ("ok", f"{tmp_path}/scratch/studies"),
        "Model cache": ("PROBLEM", f"but {tmp_path}/local here"),
        "Locks": ("WARNING", "They hold, but the job ran on the host that submitted it"),
        "Compiler and headers": ("WARNING", "Ask the administrators for gcc"),
        "GPU in torch": ("PROBLEM", "sees no GPU"),
        "GPU in vLLM": ("ok", "not installed"),
        "Engine": ("WARNING", "scored and wrote through transformers in float32, but on the CPU"),
    }
    for subject, (level, words) in expected.items():
        assert (found[subject][0], words in found[subject][1]) == (level, True), done.stdout
    assert (done.returncode, "Job" in found, "Traceback" in done.stdout) == (1, False, False)
    assert [path.suffix for path in tmp_path.rglob("*tomflow-check-*")] == [".log"]


def test_a_job_that_does_not_start_is_cancelled_by_the_clock_and_by_ctrl_c(cluster, tmp_path):
    study, variables = new_study(tmp_path / "study"), {"HF_HUB_CACHE": tmp_path / "models"}
    edit(study, SMALL)
    edit(study, {"gpu_jobs.sbatch_options": ["--begin=now+1day"]}, SITE)
    done = cluster.run(study, *CHECK, "--wait", "0", check=False, **variables)
    assert (done.returncode, "It did not start in 0 minutes" in done.stdout) == (1, True), done.stdout
    with cluster.running(study, *CHECK, **variables) as check:
        check.until(lambda: "Ctrl-C cancels it" in check.output, every=0.2)
        check.send_signal(signal.SIGINT)
        assert (check.wait(timeout=120), "Traceback" in check.output) == (130, False)
    assert [job["JobState"] for job in submitted(cluster, study)] == ["CANCELLED"] * 2
    assert not list(tmp_path.rglob("*tomflow-check-*"))


def test_a_job_that_cannot_use_its_gpu_stops_and_is_not_submitted_again(cluster, tmp_path):
    study = polling_quickly(new_study(tmp_path / "study"))
    edit(study, SMALL | {"training": None, "tracking.mlflow": False})
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 550.54.15\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    (study / "slurm/setup.sh").write_text(f"export PATH=$PATH:{tmp_path} CUDA_VISIBLE_DEVICES=\n")
    edit(study, {"setup": "slurm/setup.sh"}, SITE)
    assert cluster.run(study, "snakemake", "--profile", "slurm", "infer", check=False).returncode
    assert [job["JobState"] for job in submitted(cluster, study)] == ["FAILED"]
    said = cluster.run(study, "tomflow", "status", check=False).stdout
    assert re.search("This job holds a GPU on .* sees no GPU", said), said
