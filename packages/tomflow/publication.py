"""Whether the fixed names and MLflow show the planned study."""

import os
from pathlib import Path

from tomflow import layout
from tomflow.plan.graph import Job, Plan
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest, file_digest
from tomflow_core.store import read_manifest


def published(plan: Plan) -> dict[Path, tuple[Job, str]]:
    """Each fixed name, with the result and the file in it that it shows."""
    names = {path: (plan.page, name) for name, path in layout.PUBLISHED.items()}
    drawn = (name for name in read_manifest(plan.page.directory).outputs if name not in layout.PUBLISHED)
    names |= {layout.FIGURES / Path(name).name: (plan.page, name) for name in drawn}
    browsers = {layout.PRIVATE_BROWSER if job.private else layout.BROWSER: job for job in plan.of_kind("browser")}
    return names | {path: (job, path.name) for path, job in browsers.items()}


def is_published(plan: Plan) -> bool:
    try:
        return all(
            path.is_file() and file_digest(path) == read_manifest(job.directory).outputs[name]
            for path, (job, name) in published(plan).items()
        )
    except TomflowError:
        return False


def is_tracked(plan: Plan) -> bool:
    """Results that were only pulled count as tracked: a clone has nothing to do until `tomflow sync` is asked."""
    if not plan.study.tracking.mlflow or not layout.TRACKED.exists():
        return True
    has_store = bool(os.environ.get("MLFLOW_TRACKING_URI")) or layout.MLFLOW_STORE.exists()
    return has_store and layout.TRACKED.read_text() == tracking_state(plan)


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{layout.MLFLOW_STORE}"


def tracking_state(plan: Plan) -> str:
    """What was synced, and to where."""
    return digest([tracking_uri(), file_digest(plan.page.manifest)])
