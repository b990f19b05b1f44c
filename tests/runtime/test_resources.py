import re
import shutil

import pytest

from studies import CHECKOUT, SMALL, edit, new_study, run
from tomflow.runtime.planning import load_plan
from tomflow.runtime.resources import require_partitions, resources_of, sbatch_arguments
from tomflow.study.settings_file import validated
from tomflow.study.site import Site
from tomflow_core.errors import TomflowError


@pytest.fixture
def with_site(tmp_path, monkeypatch):
    """A study that trains on two GPUs."""
    shutil.copy(CHECKOUT / "studies/smoke.yaml", tmp_path / "params.yaml")
    edit(tmp_path, SMALL | {"models.tiny.training.gpus": 2})
    monkeypatch.chdir(tmp_path)
    plan = load_plan()
    return lambda **site: plan.model_copy(update={"site": validated("site.yaml", Site, site)})


@pytest.mark.parametrize(
    ("gpu_jobs", "tiny", "arguments"),
    [
        ({"gpu_type": "a100-80gb"}, {}, ["--gpus=a100-80gb:2"]),
        ({"gpu_type": "a100", "qos": "long"}, {"gpu_type": "", "qos": "short"}, ["--gpus=2", "--qos=short"]),
        ({"gres": "scratch:10G", "constraint": "a|b"}, {}, ["--constraint=a|b", "--gpus=2", "--gres=scratch:10G"]),
        ({"gres": "disk:1,gpu"}, {"gpu_type": "h100-nvl"}, ["--gres=gpu:h100-nvl:2,disk:1"]),
        ({"gres": "gpu:1g.10gb"}, {}, ["--gres=gpu:1g.10gb:2"]),
        ({"gres": "gpu:4"}, {}, ["--gres=gpu:4"]),
        ({"sbatch_options": ["--nice"]}, {"sbatch_options": ["--wckey=a 'b' $c"]}, ["--gpus=2", "--wckey=a 'b' $c"]),
    ],
)
def test_what_a_job_asks_for(with_site, gpu_jobs, tiny, arguments):
    plan = with_site(gpu_jobs=gpu_jobs, models={"tiny": tiny})
    resources = resources_of(plan, plan.of_kind("sft")[0], submitting=False)
    assert sbatch_arguments(resources) == ["--nodes=1", "--cpus-per-task=1", *arguments]


def test_fewer_gpus_in_gres_than_a_job_needs(with_site):
    with pytest.raises(TomflowError, match=r"to 1, and tiny\.tom\.seed0\.sft needs 2"):
        require_partitions(with_site(gpu_jobs={"gres": "gpu:a100:1"}))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"gpu_type": "a100:2"}, "gpu_jobs.gpu_type is 'a100:2', which SLURM cannot read."),
        ({"gres": "gpu 1"}, "gpu_jobs.gres is 'gpu 1', which SLURM cannot read."),
        ({"constraint": "a or b"}, "gpu_jobs.constraint is 'a or b'"),
        ({"qos": "--long"}, "gpu_jobs.qos is '--long'"),
        ({"sbatch_options": ["--nice 5"]}, "as `--name` or `--name=value`"),
        ({"sbatch_options": ["--wckey=a\nb"]}, "as `--name` or `--name=value`"),
        ({"sbatch_options": ["--part=a"]}, "sets --partition. Set `partition` instead."),
        ({"sbatch_options": ["--job-name=a"]}, "sets --job-name. tomflow cannot run with it."),
        ({"gres": "gpu:a100", "gpu_type": "h100"}, "gpu_jobs has the GPU type a100 in `gres`, and h100 in `gpu_type`."),
    ],
)
def test_a_bad_value_is_named(request_, message):
    with pytest.raises(TomflowError, match=re.escape(message)):
        validated("site.yaml", Site, {"gpu_jobs": request_})


@pytest.mark.lengthy
def test_only_one_of_two_models_sets_its_memory(tmp_path):
    study = new_study(tmp_path / "study")
    edit(study, SMALL | {"training": None, "models.other": {"source": "tiny-random", "format": "chat"}})
    (study / "slurm/site.yaml").write_text("models: {tiny: {memory_gb: 3}}")
    planned = run(study, "snakemake", "--dry-run", "infer", "--quiet", "host").stdout
    assert sorted(re.findall(r"mem_mb=(\d+)", planned)) == ["0", "3000"]
