"""Whether the fixed names and MLflow show the planned study."""

import os

from tomflow import layout
from tomflow.plan.graph import Plan
from tomflow_core.hashing import digest, file_digest


def is_published(plan: Plan) -> bool:
    copies = [(plan.page.directory / name, path) for name, path in layout.PUBLISHED.items()]
    return plan.page.manifest.exists() and all(
        made.is_file() and shown.is_file() and file_digest(made) == file_digest(shown) for made, shown in copies
    )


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
