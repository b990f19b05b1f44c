"""Making a study's folder."""

import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

from tomflow.runtime import bundle, layout
from tomflow.runtime.programs import DVC
from tomflow.runtime.storage import move_study
from tomflow_core.errors import TomflowError, suggest

_SNAKEFILE = """# The rules are tomflow's own, so upgrading tomflow upgrades them. The study is in params.yaml.
import tomflow


include: tomflow.snakefile()


# A rule of your own goes here. It can read a published table, as in `input: plan.table("scores")`.
"""
_GITIGNORE = """# DVC versions results/.
/results
/work
/logs/
/.snakemake/
/mlflow.db
/mlruns/
# For the files of private benchmarks and of participants.
/private/
"""


def create_study(folder: Path, study: str) -> None:
    studies = bundle.studies()
    if study not in studies:
        raise TomflowError(f"There is no study named {study}. {suggest(study, studies)}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TomflowError(f"{folder} already exists and is not an empty folder. Name a new one.")
    if not shutil.which("git"):
        raise TomflowError("A study is versioned with git, which is not installed. Install it, and try again.")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(studies[study], folder / layout.PARAMS)
    shutil.copyfile(bundle.ROOT / "dvc.yaml", folder / "dvc.yaml")
    for profiles in ("profiles", "slurm"):
        shutil.copytree(bundle.ROOT / profiles, folder / profiles, copy_function=shutil.copyfile)
    for template in (bundle.ROOT / "studies" / "templates").iterdir():
        if (path := f"private/{template.name}") in studies[study].read_text(encoding="utf-8"):
            (folder / path).parent.mkdir(exist_ok=True)
            shutil.copyfile(template, folder / path)
    if (own_files := studies[study].with_suffix("")).is_dir():
        for file in own_files.iterdir():
            shutil.copyfile(file, folder / file.name)
    (folder / "Snakefile").write_text(_SNAKEFILE)
    (folder / ".gitignore").write_text(_GITIGNORE)
    _run(folder, "git", "init", "--quiet")
    _run(folder, *DVC, "init", "--quiet")
    for name in (".dvc/config", ".dvcignore"):
        shutil.copyfile(bundle.ROOT / name, folder / name)
    with chdir(folder):
        move_study()
    _run(folder, "git", "add", "--all")


def _run(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise TomflowError(f"`{' '.join(command)}` failed in {folder}: {done.stderr.strip()}")
