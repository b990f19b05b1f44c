"""Downloads, models, benchmark items and training examples."""

import json
import shutil

from tomflow import layout
from tomflow.jobs.task import Task
from tomflow.plan.data import DownloadSpec, ExamplesSpec, ItemsSpec, ModelSpec
from tomflow.training_sets import TRAINING_SETS, choose
from tomflow_benchmarks.benchmark import select
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_benchmarks.prompts import example
from tomflow_core.records import Example, Item
from tomflow_core.tables import write_records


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
    loaded = BENCHMARKS[spec.source].load(task.downloaded)
    chosen = select(loaded.items, spec)
    write_records(task.out / "items.parquet", Item, chosen)
    _count(task, chosen, loaded.dropped)


def examples(task: Task) -> None:
    spec = task.spec(ExamplesSpec)
    loaded = TRAINING_SETS[spec.data].load(task.downloaded, spec.count)
    chosen = choose(spec.data, loaded.items, spec.stage, spec.count, spec.per_story)
    write_records(task.out / "examples.parquet", Example, [example(item) for item in chosen])
    _count(task, chosen, loaded.dropped)


def _count(task: Task, chosen: list[Item], dropped: dict[str, int]) -> None:
    task.facts.update(rows=len(chosen), stories=len({item.cluster for item in chosen}))
    task.dropped.update(dropped)
