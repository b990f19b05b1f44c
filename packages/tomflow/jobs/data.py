"""Downloads, models and benchmark items."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from tomflow import layout
from tomflow.jobs.task import Task
from tomflow.plan.data import DownloadSpec, ItemsSpec, ModelSpec
from tomflow_benchmarks.benchmark import select
from tomflow_benchmarks.locating import checksums, load_items, rules_of
from tomflow_benchmarks.vignettes import as_items
from tomflow_core.errors import TomflowError
from tomflow_core.records import Item, ItemSet
from tomflow_core.store import MANIFEST, read_manifest
from tomflow_core.tables import read_records, write_records
from tomflow_core.vignettes import Vignette
from tomflow_data.tabular import is_file


def download(task: Task) -> None:
    from tomflow_data.download import fetch

    files = task.spec(DownloadSpec).files
    for done, file in enumerate(files, start=1):
        # By way of a lasting folder, so that a killed job keeps the files that it has.
        (task.out / file.path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(fetch(file, layout.shared(layout.FILES) / file.source), task.out / file.path)
        task.progress(done, len(files), "files")


def model(task: Task) -> None:
    """Fix which weights a model's name stands for. Only the tiny model's are stored in the result."""
    spec = task.spec(ModelSpec)
    resolved = spec.identity
    if spec.kind == "hub":
        from tomflow_models import hub

        resolved = f"{spec.source}@{hub.download(spec.source, spec.revision).name}"
    elif spec.kind == "tiny":
        from tomflow_models.tiny import build_tiny_model

        build_tiny_model(task.out / "weights")
    task.facts["resolved"] = resolved
    (task.out / "model.json").write_text(json.dumps({"format": 1, "resolved": resolved}))


def items(task: Task) -> None:
    spec = task.spec(ItemsSpec)
    if "vignettes" in task.job.inputs:
        written = read_records(task.input("vignettes") / "vignettes.parquet", Vignette)
        chosen = ItemSet(select(as_items(written, open_ended=not rules_of(spec.source, "default").options), spec))
    else:
        chosen = chosen_items(spec, task.downloaded)
    require_unchanged(spec.file or spec.source, checksums(spec), spec.checksums)
    if spec.private:
        _require_no_public_copy(task, spec)
    write_records(task.out / "items.parquet", Item, chosen.items)
    task.facts.update(rows=len(chosen.items), stories=len({item.cluster for item in chosen.items}))
    task.dropped.update(chosen.dropped)
    _note_unpinned(task)


def _note_unpinned(task: Task) -> None:
    for download in (task.plan.jobs[need] for need in task.job.needs):
        hashes = read_manifest(download.directory).outputs
        if found := {file["path"]: hashes[file["path"]] for file in download.settings["files"] if not file["sha256"]}:
            task.facts["sha256"] = found


def require_unchanged(name: str, found: dict[str, str], planned: dict[str, str]) -> None:
    if found != planned:
        raise TomflowError(f"{name} has changed since this run was planned. Start the run again.")


def chosen_items(spec: ItemsSpec, downloaded: Path) -> ItemSet:
    loaded = load_items(spec, downloaded)
    return replace(loaded, items=select(loaded.items, spec))


def _require_no_public_copy(task: Task, spec: ItemsSpec) -> None:
    """A benchmark that was run before it was made private has left results where DVC shares them."""
    for path in (layout.RESULTS / "data").glob(f"*.items/*/{MANIFEST}"):
        earlier = read_manifest(path.parent)
        if earlier.name == task.job.name or (is_file(spec.source) and earlier.settings["checksums"] == spec.checksums):
            raise TomflowError(
                f"{task.job.name} is private, but {path.parent} holds its items where DVC shares them. Run "
                "`tomflow prune`, then the workflow again. What was pushed before stays in the remote."
            )
