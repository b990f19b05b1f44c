"""`tomflow export`: one of the study's checkpoints, as a folder to use or to publish."""

import sys
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Plan
from tomflow.steps.export.card import has_scores
from tomflow.steps.export.checkpoints import find_checkpoint
from tomflow.steps.export.package import package_checkpoint
from tomflow_core.errors import TomflowError
from tomflow_models.adapter_folders import CONFIG


def export(plan: Plan, name: str, folder: Path, *, merge: bool) -> None:
    label, folder = find_checkpoint(plan, name), folder.expanduser()
    for own in (layout.RESULTS, layout.WORK):
        if folder.resolve().is_relative_to(own.resolve()):
            raise TomflowError(f"{folder} lies in {own}/, where tomflow and DVC delete files. Name another folder.")
    package_checkpoint(plan, label, folder, merge=merge)
    notes = [f"Exported {label.name} to {folder}. Its README.md shows how to load and prompt it."]
    if (folder / CONFIG).exists() and plan.study.models[label.model].is_folder:
        notes.append(
            f"Its base model is a local folder, whose full path is in its {CONFIG}. For a copy that loads on other "
            "machines too, use --merge."
        )
    if not has_scores(plan):
        notes.append("Its model card has no scores. For those, run `snakemake all`, and export it again.")
    print(*notes, sep="\n", file=sys.stderr)
