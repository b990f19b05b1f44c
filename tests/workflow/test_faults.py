"""After each fault, the study ends with the results of an unbroken run."""

import os
import shutil
import socket
import subprocess

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from interruptible import STEPS, job_process, new_interruptible_study, saved_step, steps_in_log
from studies import SMALL, edit, manifest, new_study, one, outcome, rules_run, run, running, snakemake_logs
from tomflow_models.tiny import build_tiny_model

pytestmark = pytest.mark.slow
ALL = ("snakemake", "--cores", "1", "all")
SHORT = {"max_tokens": 4}
MANY_REQUESTS = {"benchmarks": {"belief_basics": {"stories": 100}, "metaphors": SHORT, "social_stories": SHORT}}


def cached_replies(study):
    return sum(path.read_bytes().count(b"\n") for path in study.glob("work/cache/*/*.jsonl"))


def test_sigkill_in_sft_dpo_inference_and_judging(tmp_path):
    unbroken, study = (new_interruptible_study(tmp_path / name, MANY_REQUESTS) for name in ("unbroken", "study"))
    for folder in (unbroken, study):
        edit(folder, {"tracking.mlflow": False})
    run(unbroken, *ALL)

    def kill(target, condition):
        with running(study, "snakemake", "--cores", "1", target) as process:
            process.until(condition)

    kill("train", lambda: saved_step(study, "sft"))
    sft_step = saved_step(study, "sft")
    assert "INTERRUPTED tiny.tom.seed0.sft" in run(study, "tomflow", "status").stdout
    kill("train", lambda: saved_step(study, "dpo"))
    dpo_step = saved_step(study, "dpo")
    kill("infer", lambda: cached_replies(study))
    answered = cached_replies(study)
    run(study, "snakemake", "infer")
    before_judging = cached_replies(study)
    kill("all", lambda: cached_replies(study) > before_judging)
    judged = cached_replies(study) - before_judging
    assert not (study / "results/report/index.html").exists()
    run(study, *ALL)

    def computed(folder, *jobs):
        return sum(manifest(folder, job)["facts"]["computed"] for job in jobs)

    replies = [f"tiny.{name}.replies" for name in ("base", "tom.sft.seed0", "tom.dpo.seed0")]
    assert (steps_in_log(study, "sft"), steps_in_log(study, "dpo")) == (STEPS - sft_step, STEPS - dpo_step)
    assert computed(study, *replies) == computed(unbroken, *replies) - answered
    assert computed(study, "tiny.judgments") == computed(unbroken, "tiny.judgments") - judged
    ours, theirs = outcome(study), outcome(unbroken)
    assert ours.keys() == theirs.keys()
    for name, made in ours.items():
        if name.endswith(".csv") and "gold_share" in made:
            # The resumed job had other batches, which round the log-probabilities' last digits another way.
            first, second = (pl.read_csv(text.encode(), infer_schema_length=None) for text in (made, theirs[name]))
            assert_frame_equal(first, second, rel_tol=1e-4, abs_tol=1e-6)
            # Only Holm's correction carries that over to other rows.
            coarse = pl.exclude("^.*_adjusted$").filter(~pl.col("metric").str.contains("gold_share"))
            assert_frame_equal(first.select(coarse), second.select(coarse), check_exact=True)
        else:
            assert made == theirs[name]


def test_sigkill_in_a_download(tmp_path, mirror):
    study = new_study(tmp_path / "study")
    edit(study, SMALL | {"training": None, "benchmarks": {"figqa": {"stories": 2}}})
    unbroken = shutil.copytree(study, tmp_path / "unbroken")
    run(unbroken, "snakemake", "data", TOMFLOW_MIRROR=mirror)
    for name in ("dev.csv", "train_xl.csv"):
        (tmp_path / name / "figqa/data/filtered").mkdir(parents=True)
        shutil.copy(mirror / "figqa/data/filtered" / name, tmp_path / name / "figqa/data/filtered")

    # The first mirror has the first file. The request for the second goes to a proxy that never answers.
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(300)
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        stalled = {"https_proxy": address, "HTTPS_PROXY": address, "no_proxy": "", "NO_PROXY": ""}
        with running(study, "snakemake", "data", TOMFLOW_MIRROR=tmp_path / "dev.csv", **stalled):
            connection = proxy.accept()[0]
        connection.close()
    run(study, "snakemake", "data", TOMFLOW_MIRROR=tmp_path / "train_xl.csv", **stalled)
    assert manifest(study, "figqa.items")["outputs"] == manifest(unbroken, "figqa.items")["outputs"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("faults") / "unbroken")
    edit(folder, SMALL | {"tracking.mlflow": False})
    run(folder, *ALL)
    return folder


@pytest.fixture
def study(unbroken, tmp_path):
    shutil.copy(unbroken / "params.yaml", new_study(tmp_path / "study"))
    return tmp_path / "study"


def test_a_second_run_is_refused_and_a_killed_snakemakes_job_is_awaited(study, unbroken):
    with running(study, *ALL) as first:
        job = first.until(lambda: list(study.glob("work/train/*/id")) and job_process(study, "tiny.tom.seed0.sft"))
        job.suspend()
        for command in (ALL, ("tomflow", "prune", "--yes"), ("tomflow", "verify", "--repair")):
            refused = run(study, *command, check=False)
            assert refused.returncode
            assert f"Another run is using this folder (process {first.pid} on" in refused.stdout
        assert "RUNNING tiny.tom.seed0.sft" in run(study, "tomflow", "status").stdout

        first.kill()
        with running(study, *ALL) as second:
            second.until(lambda: "Waiting for the jobs of an earlier run: tiny.tom.seed0.sft" in second.output)
            job.resume()
            second.succeeds()
    log = max(snakemake_logs(study)).read_text()
    assert ("(Rule: sft)" in log, "(Rule: replies)" in log) == (False, True)
    assert outcome(study) == outcome(unbroken)


@pytest.mark.skipif(os.geteuid() != 0, reason="mounts a small file system, which needs root")
def test_a_full_disk(study, unbroken, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=20m", "tmpfs", disk], check=True)
    try:
        run(study, "snakemake", "data", TOMFLOW_STORAGE=disk)
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - 100_000))
        failed = run(study, *ALL, check=False, TOMFLOW_STORAGE=disk)
        assert failed.returncode
        assert "sft: ERROR: The disk is full" in failed.stdout
        (disk / "ballast").unlink()
        run(study, *ALL, TOMFLOW_STORAGE=disk)
        assert outcome(study) == outcome(unbroken)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_truncated_adapter_and_deleted_results(unbroken, tmp_path):
    study = tmp_path / "study"
    run(tmp_path, "cp", "--archive", unbroken, study)  # Which keeps the links into DVC's cache.
    shutil.rmtree(one(study, "results/data/tom.sft.examples/*"))
    assert rules_run(run(study, *ALL)) == ["all", "examples", "publish", "record"]

    shutil.rmtree(one(study, "results/infer/tiny.tom.sft.seed0.replies/*"))
    adapter = one(study, "results/train/*/*/adapter/*.safetensors")
    adapter.chmod(0o644)
    os.truncate(adapter, 1000)
    adapter.chmod(0o444)
    assert "Run `tomflow verify --repair`" in run(study, *ALL, check=False).stdout
    run(study, "tomflow", "verify", "--repair")
    assert "sft" in rules_run(run(study, *ALL))
    assert manifest(study, "tiny.tom.sft.seed0.replies")["facts"]["computed"] == 0
    assert outcome(study) == outcome(unbroken)
    assert "are intact" in run(study, "tomflow", "verify").stdout


def test_one_failing_model_does_not_stop_the_others(unbroken, tmp_path):
    study = shutil.copytree(unbroken, tmp_path / "study", copy_function=shutil.copyfile)
    report = (study / "results/report/index.html").read_bytes()
    for seed, name in enumerate(("broken", "sound"), start=1):
        build_tiny_model(study / name, seed)
    os.truncate(study / "broken/model.safetensors", 1000)
    edit(study, {"training": None, "models": {name: {"source": f"./{name}"} for name in ("broken", "sound")}})
    failed = run(study, *ALL, check=False)
    assert (failed.returncode, "`tomflow status` names what failed" in failed.stdout) == (1, True)
    assert "FAILED broken.base.replies: " in failed.stdout
    assert manifest(study, "sound.base.verdicts")
    assert (study / "results/report/index.html").read_bytes() == report

    status = run(study, "tomflow", "status", check=False)
    log = one(study, "logs/replies/broken.*.log")
    assert (status.returncode, status.stdout.count("FAILED")) == (1, 1)
    assert "FAILED broken.base.replies: " in status.stdout
    assert f"Log: {log.relative_to(study)}" in status.stdout
    assert "Traceback" in log.read_text()
    for text in (status.stdout, run(study, "tomflow", "summary").stdout):
        assert "from an earlier run" in text

    shutil.copy(unbroken / "params.yaml", study)
    run(study, *ALL)
    assert outcome(study) == outcome(unbroken)
