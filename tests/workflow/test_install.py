"""tomflow as users install it, outside the checkout."""

import os
import shutil
import sys

import pytest

import tomflow
from studies import BIN, CHECKOUT, SMALL, commit, edit, manifest, new_study, one, run

CONSTRAINTS = ("--constraint", CHECKOUT / "envs/main.txt")


@pytest.fixture
def repository(tmp_path):
    """The work tree as it stands, committed in a repository of its own."""
    folder = tmp_path / "repository"
    names = run(CHECKOUT, "git", "ls-files", "--cached", "--others", "--exclude-standard").stdout.splitlines()
    for name in filter(lambda name: (CHECKOUT / name).is_file(), names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / name)
    run(folder, "git", "init", "--quiet")
    commit(folder)
    return folder


@pytest.mark.slow
def test_the_wheel_holds_the_workflow(repository, tmp_path):
    run(repository, sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist")
    shutil.unpack_archive(one(tmp_path, "dist/*.whl"), tmp_path / "site", "zip")
    study = new_study(tmp_path / "study", PYTHONPATH=tmp_path / "site")
    run(study, "snakemake", "data", PYTHONPATH=tmp_path / "site")
    included = run(study, "python", "-c", "import tomflow; print(tomflow.snakefile())", PYTHONPATH=tmp_path / "site")
    assert included.stdout.strip() == str(tmp_path / "site/tomflow/bundled/Snakefile")


@pytest.mark.install
def test_a_wheel_and_a_git_address_each_run_the_smoke_study(repository, tmp_path):
    run(repository, sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist")
    run(tmp_path, sys.executable, "-m", "venv", "env")
    pip, path = tmp_path / "env/bin/pip", {"PATH": f"{tmp_path}/env/bin:/usr/bin:/bin"}
    (wheel,) = (tmp_path / "dist").iterdir()
    run(tmp_path, pip, "install", *CONSTRAINTS, wheel)
    wheel_study = new_study(tmp_path / "from wheel", **path)
    run(wheel_study, "snakemake", "all", **path)

    run(tmp_path, pip, "uninstall", "--yes", "tomflow")
    run(tmp_path, pip, "install", *CONSTRAINTS, f"git+{repository.as_uri()}")
    shutil.rmtree(repository)
    git_study = new_study(tmp_path / "from git", **path)
    run(git_study, "snakemake", "all", **path)

    installed = run(tmp_path, "python", "-c", "import tomflow; print(tomflow.snakefile())", **path).stdout
    assert installed.startswith(str(tmp_path / "env"))
    first, second = (tomflow.load_results(study) for study in (wheel_study, git_study))
    assert len(first.effects) == 3 * 8
    assert first.report.read_bytes() == second.report.read_bytes()


@pytest.mark.install
def test_snakemake_builds_the_conda_environment_and_trains_in_it(tmp_path):
    path = os.pathsep.join([str(BIN), os.environ["PATH"], str(CHECKOUT / ".venv-conda/bin")])
    if not shutil.which("conda", path=path):
        pytest.skip("needs conda, which `make test-install` gets if it finds micromamba")
    variables = {"PATH": path, "CONDA_CHANNELS": "conda-forge", "TOMFLOW_STORAGE": tmp_path / "scratch"}
    study = new_study(tmp_path / "study", **variables)
    edit(study, SMALL | {"tracking.mlflow": False})
    run(study, "snakemake", "--sdm", "conda", "--cores", "1", "all", **variables)
    assert len(tomflow.load_results(study).effects) == 2
    built = one(tmp_path, "scratch/conda/*/bin").parent.name
    for job in ("tiny.tom.seed0.sft", "tiny.tom.sft.seed0.replies"):
        assert manifest(study, job)["hardware"]["environment"] == built
