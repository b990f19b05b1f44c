"""The folder that MLflow registers for a trained checkpoint: what `tomflow export` writes, with its weights linked."""

import shutil
from collections.abc import Callable
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Plan
from tomflow.runtime.labels import Label
from tomflow.steps.export.checkpoints import stages_of
from tomflow.steps.export.package import package_checkpoint, renew_card
from tomflow.steps.train.plan import TrainingFacts, is_full, weights_folder
from tomflow_core.errors import TomflowError
from tomflow_report.runs import Registered


def registered(plan: Plan, label: Label, say: Callable[[str], None]) -> Registered | None:
    """None for a checkpoint that the study has not trained. Its card is written anew, since that gives the scores."""
    if label.steering or not (stages := stages_of(plan, label)):
        return None
    job = stages[-1]
    # The same job, made again, may give other weights.
    folder = layout.REGISTERED / f"{job.key}.{job.facts(TrainingFacts).training_id}-{label.step or 'final'}"
    try:
        _package(plan, label, folder)
    except TomflowError as error:
        say(f"WARNING: {label.name} is registered in MLflow as it was trained, with no model card. {error}")
        folder = weights_folder(job, label.step)
    return Registered(folder.resolve(), "model" if is_full(job) else "adapter")


def _package(plan: Plan, label: Label, folder: Path) -> None:
    if folder.exists():
        try:
            renew_card(plan, label, folder)
        except (OSError, ValueError):  # It is damaged.
            shutil.rmtree(folder)
    if not folder.exists():
        package_checkpoint(plan, label, folder, link=True)
