"""Whether the fixed names and MLflow show the planned study."""

import os

from tomflow import layout
from tomflow.plan.graph import Plan
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest, file_digest
from tomflow_core.store import read_manifest


def is_published(plan: Plan) -> bool:
    try:
        made = read_manifest(plan.page.directory).outputs
    except TomflowError:
        return False
    return all(path.is_file() and file_digest(path) == made[name] for name, path in layout.PUBLISHED.items())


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
