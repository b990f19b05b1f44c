"""Downloads, models, benchmark items and training examples."""

from pathlib import Path
from typing import Annotated, Literal

from tomflow import layout
from tomflow.plan.graph import Graph, Job
from tomflow.study import Arm, Study
from tomflow.training_sets import TRAINING_SETS
from tomflow_benchmarks import prompts
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_benchmarks.settings import Selection
from tomflow_core.settings import NOT_HASHED, Settings
from tomflow_data.sources import PinnedFile, Source, pinned_files
from tomflow_models.folders import content_hash, model_files
from tomflow_models.settings import TINY, ModelSettings

# Raise a version when the step's output changes.
MODEL_VERSION = 1
ITEMS_VERSION = 1
EXAMPLES_VERSION = 1


class DownloadSpec(Settings):
    files: list[PinnedFile]


class ModelSpec(Settings):
    kind: Literal["hub", "folder", "tiny"]
    identity: str
    """The Hub id and revision, or the hash of a folder's content."""
    source: Annotated[str, NOT_HASHED]
    revision: Annotated[str, NOT_HASHED]


class ItemsSpec(Selection):
    checksums: dict[str, str]


class ExamplesSpec(Settings):
    data: str
    stage: Literal["sft", "dpo"]
    count: int
    per_story: int | None
    checksums: dict[str, str]


def plan_model(graph: Graph, name: str, model: ModelSettings) -> Job:
    kind: Literal["hub", "folder", "tiny"]
    if model.is_folder:
        folder = Path(model.source).expanduser()
        model_files(folder, model.source)
        kind, identity = "folder", content_hash(folder, layout.HASHES)
    else:
        kind, identity = ("tiny", TINY) if model.source == TINY else ("hub", f"{model.source}@{model.revision}")
    spec = ModelSpec(kind=kind, identity=identity, source=model.source, revision=model.revision)
    return graph.add("model", name, str(MODEL_VERSION), spec)


def plan_items(graph: Graph, study: Study) -> dict[str, Job]:
    jobs = {}
    for name, entry in study.benchmarks.items():
        benchmark = BENCHMARKS[entry.source]
        spec = ItemsSpec(**entry.selection.model_dump(), checksums=_checksums(benchmark.source))
        version = f"{ITEMS_VERSION}.{benchmark.version}"
        jobs[name] = graph.add("items", name, version, spec, needs=_download(graph, benchmark.source))
    return jobs


def plan_examples(graph: Graph, name: str, arm: Arm, stage: Literal["sft", "dpo"], count: int) -> Job:
    data = TRAINING_SETS[arm.data]
    spec = ExamplesSpec(
        data=arm.data, stage=stage, count=count, per_story=arm.per_story, checksums=_checksums(data.source)
    )
    version = f"{EXAMPLES_VERSION}.{data.version}.{prompts.VERSION}"
    return graph.add("examples", f"{name}.{stage}", version, spec, needs=_download(graph, data.source))


def _checksums(source: Source) -> dict[str, str]:
    return {file.path: file.sha256 for file in pinned_files(source)}


def _download(graph: Graph, source: Source) -> list[Job]:
    files = pinned_files(source)
    return [graph.add("download", source.name, "1", DownloadSpec(files=files))] if files else []
