"""Whether the fixed names and MLflow show the planned study."""

import os
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Job, Plan
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest, file_digest
from tomflow_core.store import read_manifest

BY_PRIVACY = {
    "browser": (layout.BROWSER, layout.PRIVATE_BROWSER),
    "item_scores": (layout.ITEM_SCORES, layout.PRIVATE_ITEM_SCORES),
}
"""For each step that shows single items, the fixed names of its public and of its private result."""


def published(plan: Plan) -> dict[Path, tuple[Job, str]]:
    """Each fixed name, with the result and the file in it that it shows."""
    names = {_fixed_name(name): (plan.page, name) for name in read_manifest(plan.page.directory).outputs}
    by_item = {BY_PRIVACY[job.kind][job.private]: job for job in plan.of_kind(*BY_PRIVACY)}
    return names | {path: (job, path.name) for path, job in by_item.items()}


def _fixed_name(file: str) -> Path:
    if Path(file).parent.name == layout.FIGURES.name:
        return layout.FIGURES / Path(file).name
    return {path.name: path for path in (layout.REPORT, layout.SUMMARY, layout.METRICS)}.get(file, layout.TABLES / file)


def is_published(plan: Plan) -> bool:
    try:
        return all(
            path.is_file() and file_digest(path) == read_manifest(job.directory).outputs[name]
            for path, (job, name) in published(plan).items()
        )
    except TomflowError:
        return False


def is_tracked(plan: Plan, *, finished: bool = True) -> bool:
    """Results that were only pulled count as tracked: a clone has nothing to do until `tomflow sync` is asked."""
    if not plan.study.tracking.mlflow:
        return True
    if not (finished and layout.TRACKED.exists()):
        return finished
    has_store = bool(os.environ.get("MLFLOW_TRACKING_URI")) or layout.MLFLOW_STORE.exists()
    return has_store and layout.TRACKED.read_text() == tracking_state(plan)


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{layout.MLFLOW_STORE}"


def tracking_state(plan: Plan) -> str:
    """What was synced, and to where."""
    return digest([tracking_uri(), file_digest(plan.page.manifest)])
