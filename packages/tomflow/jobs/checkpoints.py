"""From the results that a job reads to a checkpoint and its engine."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tomflow import layout
from tomflow.jobs.task import Task
from tomflow.plan.data import ModelSpec
from tomflow.plan.graph import Job, Plan
from tomflow.plan.infer import ENGINE_VERSION, EngineSpec
from tomflow.probing import ZERO
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Reply
from tomflow_core.store import MANIFEST, read_intact, read_manifest
from tomflow_core.tables import read_records, read_table, write_records
from tomflow_models.cache import CachedEngine
from tomflow_models.embedding import EmbeddingEngine
from tomflow_models.entailing import EntailmentEngine
from tomflow_models.folders import content_hash
from tomflow_models.settings import ENCODING, Checkpoint, ModelSettings, Steering, Weights


def checkpoint_of(plan: Plan, job: Job) -> Checkpoint:
    """The checkpoint that a job loads."""
    adapter = None
    if trained := plan.jobs.get(job.inputs.get("adapter", "")):
        folder, content = trained.directory.absolute(), read_manifest(trained.directory).content
        step = job.settings.get("step")
        adapter = (
            Weights(folder / f"step{step}", digest([content, step])) if step else Weights(folder / "adapter", content)
        )
    base = base_weights(plan.jobs[job.inputs["model"]])
    # In training, each process holds a model of its own.
    gpus = 1 if job.stage == "train" else job.settings["gpus"]
    steering = None
    if push := job.settings.get("steering"):
        direction, _, sign = push.partition("_")
        folder = plan.jobs[job.inputs["strength"]].directory
        size = read_table(folder / "directions.parquet")["coefficient"][0]
        steering = None if push == ZERO else steering_of(folder, direction, size if sign == "plus" else -size)
    loaded = job.settings["format"], job.settings["dtype"], job.settings["quantization"]
    return Checkpoint(base, adapter, *loaded, gpus, steering)


def steering_of(folder: Path, direction: str, coefficient: float) -> Steering:
    """The coefficient is a share of the layer's median norm."""
    row = read_table(folder / "directions.parquet").filter(direction=direction).row(0, named=True)
    return Steering(row["layer"], tuple(coefficient * row["norm"] * each for each in row["unit"]))


def base_weights(model: Job) -> Weights:
    spec, manifest = ModelSpec.model_validate(model.settings), read_manifest(model.directory)
    if spec.kind == "hub":
        from tomflow_models import hub

        folder = hub.locate(spec.source, manifest.facts["resolved"].rpartition("@")[2])
    elif spec.kind == "folder":
        folder = Path(spec.source).expanduser()
        if content_hash(folder, layout.HASHES) != spec.identity:
            raise TomflowError(f"The model in {folder} has changed since this run was planned. Start the run again.")
    else:
        folder = model.directory / "weights"
    return Weights(folder.absolute(), manifest.content)


@contextmanager
def open_engine(task: Task, spec: EngineSpec) -> Iterator[CachedEngine]:
    """The job's engine, behind the call cache. Every reply that it serves is stored in the result."""
    whole = next((job for job in task.plan.jobs.values() if task.job.id in job.needs), task.job)
    with (_hosted if spec.api else _local)(task, spec, _earlier_replies(whole)) as engine:
        yield engine
    write_records(task.out / "replies.parquet", Reply, engine.served)
    task.facts.update(requests=sum(bool(reply.key) for reply in engine.served), computed=engine.computed)


@contextmanager
def _local(task: Task, spec: EngineSpec, known: Iterable[Reply]) -> Iterator[CachedEngine]:
    from tomflow_models.engine import LocalEngine

    checkpoint = checkpoint_of(task.plan, task.job)
    local: LocalEngine | EmbeddingEngine | EntailmentEngine
    if task.job.embeds:
        local = EmbeddingEngine(checkpoint.base)
    elif task.job.entails:
        local = EntailmentEngine(checkpoint.base)
    else:
        local = LocalEngine(checkpoint, spec.inference, str(ENGINE_VERSION))
    folder = layout.shared(layout.CACHE) / local.identity[:16]
    with closing(CachedEngine(local, folder, known, task.progress)) as engine:
        yield engine
    task.facts.update(local.facts, **ENCODING)


@contextmanager
def _hosted(task: Task, spec: EngineSpec, known: Iterable[Reply]) -> Iterator[CachedEngine]:
    from tomflow_models.hosted import open_hosted

    named = ModelSpec.model_validate(task.plan.jobs[task.job.inputs["model"]].settings)
    model = ModelSettings(source=named.source, revision=named.revision, format=spec.format, api=spec.api)
    with open_hosted(model, layout.shared(layout.CACHE), known, task.progress) as engine:
        yield engine
    paid = {reply.key: reply for reply in engine.served if reply.key}.values()
    task.facts.update(
        served=Counter(reply.served for reply in paid if reply.served),
        days=sorted({reply.date[:10] for reply in paid}),
        tokens=sum(reply.tokens for reply in paid),
    )


def _earlier_replies(job: Job) -> Iterator[Reply]:
    """The replies of this job under other settings. They refill the cache, which DVC does not carry."""
    for manifest in sorted(job.directory.parent.glob(f"*/{MANIFEST}")):
        with suppress(TomflowError):
            read_intact(manifest.parent)
            yield from read_records(manifest.with_name("replies.parquet"), Reply)
