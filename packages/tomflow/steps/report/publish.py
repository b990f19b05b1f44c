"""The steps after the report: the fixed names, MLflow and DVC."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from tomflow.runtime import backups, layout
from tomflow.runtime.graph import Plan
from tomflow.runtime.integrity import find_faults
from tomflow.runtime.programs import DVC
from tomflow.runtime.publication import BY_PRIVACY, published
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically


def publish(plan: Plan) -> None:
    if faults := find_faults(plan):
        raise TomflowError(
            f"{next(iter(faults.values()))} Nothing was published. "
            "Run `tomflow verify --repair`, then the workflow again."
        )
    write_atomically(layout.TRACKED, "due")
    for _, private in BY_PRIVACY.values():
        private.unlink(missing_ok=True)  # An earlier study's, if this one has none.
    current = published(plan)
    for earlier in plan.page.directory.parent.glob(f"*/{layout.FIGURES.name}/*"):
        if (path := layout.FIGURES / earlier.name) not in current:
            path.unlink(missing_ok=True)
    for path, (job, name) in current.items():
        write_atomically(path, (job.directory / name).read_bytes())
    if "DVC_STAGE" in os.environ:  # DVC has recorded every stage before this one.
        backups.release(plan)


def record(plan: Plan, say: Callable[[str], None]) -> None:
    """`dvc exp run` and `dvc checkout` delete results that DVC has not recorded."""
    if not Path(".dvc").is_dir():
        say("WARNING: this folder is not a DVC repository, so its results are not versioned.")
    elif subprocess.run([*DVC, "commit", "--force"], check=False).returncode:
        say("WARNING: DVC could not record the results. Run `dvc commit` before `dvc exp run` or `dvc checkout`.")
        return
    backups.release(plan)
