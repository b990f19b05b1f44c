"""Downloads, models, benchmark items and people's scores."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from tomflow import layout
from tomflow.grading import Calibration, Lessons, ScoredSource
from tomflow.plan.graph import Graph, Job, source_version
from tomflow.study import Study
from tomflow_benchmarks.benchmark import Benchmark
from tomflow_benchmarks.locating import checksums, local_files
from tomflow_benchmarks.settings import Selection
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest, file_digest
from tomflow_core.settings import ADDED, NOT_HASHED, Settings
from tomflow_data.scored_sets import SCORED_SETS
from tomflow_data.sources import PinnedFile, Source, pinned_files
from tomflow_data.tabular import require_readable
from tomflow_models.folders import content_hash, model_files
from tomflow_models.settings import TINY, ModelSettings

# Raise a version when the step's output changes.
MODEL_VERSION = 1
ITEMS_VERSION = 1


class DownloadSpec(Settings):
    files: list[PinnedFile]


class ModelSpec(Settings):
    kind: Literal["hub", "folder", "tiny", "hosted"]
    identity: str
    """The Hub id and revision, or the hash of a folder's content."""
    source: Annotated[str, NOT_HASHED]
    revision: Annotated[str, NOT_HASHED]


class ItemsSpec(Selection):
    checksums: dict[str, str]


class SampleSpec(ScoredSource):
    answers: int | None = None
    per_question: Annotated[int | None, ADDED] = None
    checksums: dict[str, str]
    private: bool


class RatingsSpec(Settings):
    checksums: dict[str, str]
    """By file."""


def plan_model(graph: Graph, name: str, model: ModelSettings) -> Job:
    kind: Literal["hub", "folder", "tiny", "hosted"]
    if model.api:
        label = "" if model.revision == "main" else f" ({model.revision})"
        kind, identity = "hosted", f"{model.source}{label} at {model.api.base_url}"
    elif model.is_folder:
        folder = Path(model.source).expanduser()
        model_files(folder, model.source)
        kind, identity = "folder", content_hash(folder, layout.HASHES)
    else:
        kind, identity = ("tiny", TINY) if model.source == TINY else ("hub", f"{model.source}@{model.revision}")
    spec = ModelSpec(kind=kind, identity=identity, source=model.source, revision=model.revision)
    return graph.add("model", name, str(MODEL_VERSION), spec)


def plan_items(graph: Graph, study: Study, benchmarks: dict[str, Benchmark], written: dict[str, Job]) -> dict[str, Job]:
    jobs = {}
    for name, entry in study.benchmarks.items():
        if entry.search:
            continue
        spec = ItemsSpec(**entry.selection.model_dump(), checksums=checksums(entry))
        needs = [] if local_files(entry) else plan_download(graph, benchmarks[name].source)
        version = f"{ITEMS_VERSION}.{benchmarks[name].version}"
        jobs[name] = graph.add("items", name, version, spec, needs=needs, vignettes=written.get(name))
    hidden = {digest(job.settings["checksums"]): name for name, job in jobs.items() if job.private and not job.needs}
    for name, job in jobs.items():
        if (
            not job.private
            and local_files(study.benchmarks[name])
            and (twin := hidden.get(digest(job.settings["checksums"])))
        ):
            raise TomflowError(f"params.yaml: benchmarks.{name} reads the file of {twin}, so it must be private too.")
    return jobs


def plan_sample(graph: Graph, name: str, wanted: Calibration | Lessons, *, private: bool) -> Job:
    """In a study with a private test, a user's own sample may quote it."""
    if published := SCORED_SETS.get(wanted.source):
        hashes = {file.path: file.sha256 for file in pinned_files(published.source)}
    else:
        hashes = file_checksums([wanted.source])
    spec = SampleSpec(**wanted.model_dump(), checksums=hashes, private=private and not published)
    version = source_version("tomflow_data", "tomflow/jobs/samples.py")
    return graph.add("sample", name, version, spec, needs=plan_download(graph, published.source) if published else [])


def plan_ratings(graph: Graph, files: list[str]) -> Job:
    version = source_version("tomflow_data", "tomflow/jobs/calibrate.py")
    return graph.add("ratings", "people", version, RatingsSpec(checksums=file_checksums(files)))


def file_checksums(files: Iterable[str]) -> dict[str, str]:
    return {name: file_digest(require_readable(Path(name).expanduser())) for name in files}


def plan_download(graph: Graph, source: Source) -> list[Job]:
    files = pinned_files(source)
    return [graph.add("download", source.name, "1", DownloadSpec(files=files))] if files else []
