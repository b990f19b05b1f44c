"""Each way in which a job can end under a real SLURM. The rules are a user's own, which load no model."""

import shutil
import signal
from contextlib import suppress

import psutil
import pytest

from cluster import one_node_cluster, polling_quickly
from studies import edit, new_study

pytestmark = pytest.mark.cluster

_AS_A_JOB = """
import os, sys
from pathlib import Path
from tomflow.runtime.console import logging_to

with logging_to(Path(f"logs/{sys.argv[1]}.log"), sys.argv[1], sys.argv[1]):
    {"killed": lambda: os.kill(os.getpid(), 9), "bug": lambda: 1 / 0}[sys.argv[1]]()
"""
_RULE = '''
rule {name}:
    output: "{output}"
    resources: **plan.resources() | {resources}
    retries: {retries}
    shell: """echo $SLURM_JOB_ID >> {name}.tries; try=$(wc -l < {name}.tries); {script}"""
'''


def study_with(folder, **rules):
    study = polling_quickly(new_study(folder))
    edit(study, {"cpu_jobs.cpus": 1}, "slurm/site.yaml")
    (study / "job.py").write_text(_AS_A_JOB)
    with (study / "Snakefile").open("a") as file:
        for name, rule in rules.items():
            file.write(_RULE.format(**{"name": name, "output": f"{name}.txt", "resources": {}, "retries": 0} | rule))
    return study, ("snakemake", "--profile", "slurm", *rules)


def tries(study, rule):
    """The SLURM ids of those that got as far as the rule's command."""
    path = study / f"{rule}.tries"
    return path.read_text().split() if path.exists() else []


def kill_without_a_trace(study, slurm_id):
    found = [
        process
        for process in psutil.process_iter(["environ", "cwd"])
        if process.info["cwd"] == str(study) and (process.info["environ"] or {}).get("SLURM_JOB_ID") == slurm_id
    ]
    assert found
    for sent in (signal.SIGSTOP, signal.SIGKILL):
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(sent)


def test_only_what_may_pass_is_submitted_again(tmp_path):
    with one_node_cluster() as cluster:
        failed = cluster.run(tmp_path, "sbatch", "--parsable", "--wrap=false").stdout.strip()
        study, command = study_with(
            tmp_path / "study",
            unlucky={"script": "test $try = 3 || sleep 900; touch {output}", "resources": {"gres": "scratch:2"}},
            killed={"script": "test $try = 2 || python job.py killed; touch {output}"},
            bug={"script": "python job.py bug"},
            stubborn={"script": "false", "retries": 1},
            stuck={"script": "true", "resources": {"slurm_extra": f"--dependency=afterok:{failed}"}},
        )
        with cluster.running(study, *command) as workflow:
            workflow.until(lambda: tries(study, "unlucky"))
            cluster.run(tmp_path, "sbatch", "--partition=urgent", "--gres=scratch:1", "--mem=1", "--wrap=true")
            workflow.until(lambda: len(tries(study, "unlucky")) == 2)
            workflow.until(lambda: workflow.output.count("It is not submitted again.") >= 3, every=0.5)
            workflow.until(lambda: "(Rule: killed)" in workflow.output, every=0.5)
            node = cluster.jobs(study, "unlucky")[1]["NodeList"]
            cluster.run(study, "scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=test")
            cluster.run(study, "scontrol", "update", f"NodeName={node}", "State=RESUME")
            assert workflow.wait(timeout=900) == 1
        states = {rule: [job["JobState"] for job in cluster.jobs(study, rule)] for rule in command[3:]}
    assert states == {
        "unlucky": ["PREEMPTED", "NODE_FAIL", "COMPLETED"],
        "killed": ["FAILED", "COMPLETED"],
        "bug": ["FAILED"],
        "stubborn": ["FAILED", "FAILED"],
        "stuck": ["CANCELLED"],
    }
    for reason in ("It was preempted.", "ZeroDivisionError", "It can never start: DependencyNeverSatisfied."):
        assert reason in workflow.output


def test_jobs_that_end_unseen_are_finished_if_their_output_is_whole(tmp_path):
    """squeue fails for as long as it takes SLURM to forget them. The user's filter for it matches no job."""
    (tmp_path / "bin").mkdir()
    outage, squeue = tmp_path / "outage", tmp_path / "bin/squeue"
    squeue.write_text(f'#!/bin/sh\ntest -e {outage} && exit 1\nexec {shutil.which("squeue")} "$@"\n')
    squeue.chmod(0o755)
    waiting = "until test -e ../outage; do sleep 0.2; done"
    study, command = study_with(
        tmp_path / "study",
        whole={"script": f"{waiting}; touch {{output}}"},
        failing={"script": f"{waiting}; false"},
        half={"script": "echo $try > {output}; test $try = 2 || sleep 900", "output": "results/half.txt"},
        marked={"script": "touch {output}; sleep 900", "output": "work/markers/marked"},
    )
    shadowed = ("sh", "-c", f'PATH={squeue.parent}:$PATH exec "$@"', "sh", *command)
    with one_node_cluster(memory=2) as cluster, cluster.running(study, *shadowed, SQUEUE_PARTITION="gpu") as workflow:
        workflow.until(lambda: all(tries(study, rule) for rule in command[3:]))
        workflow.until(lambda: (study / "results/half.txt").exists() and (study / "work/markers/marked").exists())
        outage.touch()
        workflow.until(lambda: "The study waits until SLURM answers again." in workflow.output, every=0.2)
        for rule in ("half", "marked"):
            kill_without_a_trace(study, *tries(study, rule))
        workflow.until(lambda: not cluster.jobs(study), every=0.5)
        outage.unlink()
        assert workflow.wait(timeout=900) == 1
    assert {rule: len(tries(study, rule)) for rule in command[3:]} == {"whole": 1, "failing": 1, "half": 2, "marked": 1}
    assert (study / "results/half.txt").read_text() == "2\n"
    assert all(f"(Rule: {rule})" in workflow.output for rule in ("whole", "half", "marked"))
