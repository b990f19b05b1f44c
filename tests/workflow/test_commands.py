"""`tomflow check`, `fetch`, `status` and `prune`."""

import re
import shutil

import pytest

from servers import serving
from studies import edit, manifest, manifests, run

pytestmark = pytest.mark.lengthy

NO_NETWORK = {"TOMFLOW_MIRROR": ""}


def test_check_forecasts_the_jobs_without_running_any(study):
    output = run(study.parent, "tomflow", "check", study).stdout
    assert "1 sft, 1 overlap, 1 requests, 2 replies" in output
    assert not (study / "results").exists()
    edit(study, {"training.seeds": [0, 1, 2]})
    once, thrice = (
        int(re.search(r"([\d,]+) to train on", text)[1].replace(",", ""))
        for text in (output, run(study, "tomflow", "check").stdout)
    )
    # 32 stories with their question and answer, of about 60 words each, for two epochs.
    assert 32 * 2 * 40 < once < 32 * 2 * 100
    assert thrice == pytest.approx(3 * once, abs=2)


def test_check_names_all_that_is_missing(study, tmp_path):
    edit(study, {"models.big.source": "lab/big", "inference.engine": "vllm", "benchmarks.figqa": {}})
    with serving(401, headers=[("X-Error-Code", "GatedRepo")]) as address:
        hub = {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": "0", "HF_HOME": tmp_path / "hub"}
        done = run(study, "tomflow", "check", check=False, TOMFLOW_VLLM_PYTHON="/nowhere", **hub, **NO_NETWORK)
    assert done.returncode == 1
    for finding in ("PROBLEM: The model lab/big is gated", "PROBLEM: `engine: vllm` needs", "`tomflow fetch`: figqa"):
        assert finding in done.stdout


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gpu_jobs.partiton": "a"}, "slurm/site.yaml: gpu_jobs.partiton is not a setting. Did you mean partition?"),
        ({"models.tinny.cpus": 2}, "slurm/site.yaml: models.tinny is no model of params.yaml. Did you mean tiny?"),
    ],
)
def test_a_typo_in_the_sites_settings(study, changes, message):
    edit(study, changes, "slurm/site.yaml")
    done = run(study, "tomflow", "check", check=False)
    assert (done.returncode, done.stdout) == (2, f"{message}\n")


def test_fetched_data_serves_the_study_and_makes_a_mirror(study, mirror, tmp_path):
    edit(study, {"benchmarks.figqa": {"stories": 3}})
    other = shutil.copytree(study, tmp_path / "other")
    run(study, "tomflow", "fetch", "--to", tmp_path / "carried", TOMFLOW_MIRROR=mirror)
    run(other, "tomflow", "fetch", TOMFLOW_MIRROR=tmp_path / "carried")
    assert "To be downloaded" not in run(other, "tomflow", "check", **NO_NETWORK).stdout
    run(other, "snakemake", "data", **NO_NETWORK)
    assert manifest(other, "figqa.items")["facts"]["rows"] == 6


@pytest.mark.pretrained
def test_a_fetched_model_serves_a_machine_without_internet(study, tmp_path):
    edit(study, {"training": None, "models.tiny.source": "HuggingFaceTB/SmolLM2-135M"})
    empty = {"HF_HUB_CACHE": tmp_path / "empty", **NO_NETWORK}
    output = run(study, "tomflow", "check", HF_HUB_OFFLINE="0", **empty).stdout
    assert re.search(r"Disk, roughly: 27\d\.\d MB of models to download, [\d.]+ MB of cached calls\. ", output)
    assert "Fetching" not in output
    run(study, "tomflow", "fetch", "--to", tmp_path / "carried", HF_HUB_OFFLINE="0", **empty)
    run(study, "snakemake", "infer", **empty | {"TOMFLOW_MIRROR": tmp_path / "carried"})
    assert manifest(study, "tiny.base.replies")["facts"]["computed"] == 8


@pytest.mark.slow
def test_prune_asks_and_then_removes_only_what_the_study_does_not_use(study):
    run(study, "snakemake", "data")
    first = manifests(study)
    edit(study, {"benchmarks.implicature.stories": 5})
    run(study, "snakemake", "data")
    both = manifests(study)
    unused = [path for path in first if path.parts[2].startswith(("implicature.", "study.overlap"))]
    assert "data       5 of 5" in run(study, "tomflow", "status").stdout

    # The old items, their requests and their pass through the overlap gate, and the spare of each.
    assert "Remove these 6 folders" in run(study, "tomflow", "prune", typed="n\n").stdout
    assert run(study, "tomflow", "prune", check=False).returncode  # No answer is no.
    assert manifests(study) == both
    run(study, "tomflow", "prune", typed="y\n")
    assert manifests(study) == {path: text for path, text in both.items() if path not in unused}
    assert "Nothing to be done" in run(study, "snakemake", "data").stdout
