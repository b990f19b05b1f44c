"""The hours that a study has left, from the manifests of jobs that have run in its folder."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean, linear_regression

from tomflow.commands.forecast import Forecast
from tomflow.commands.gpu_memory import family_of
from tomflow.commands.loads import kind_of
from tomflow.runtime import layout
from tomflow.runtime.graph import Graph, Job, Plan
from tomflow.runtime.loading import Loading, Work, work_of
from tomflow.runtime.runner import RunFacts
from tomflow.steps.infer.plan import ShardSpec
from tomflow.steps.probes.plan import StatesSpec
from tomflow.steps.train.plan import SftSpec, TrainingFacts, TrainingSpec
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.store import MANIFEST, Manifest, read_manifest

_OTHER_SIZE = 2
"""Runs whose sizes differ by this factor tell the time of loading from that of working."""
_NO_MATTER_TO_PACE = {"examples", "tokens", "epochs", "learning_rate", "schedule", "checkpoints", "early_stopping"}


@dataclass(frozen=True)
class Run:
    size: float
    seconds: float
    hardware: str
    started: datetime


def hours_lines(plan: Plan, forecast: Forecast) -> Iterator[str]:
    """A job is compared only with those of its kind, model and settings, and never across hardware."""
    waiting = [job for job in plan.pending() if is_timed(job)]
    runs = runs_by_pace(forecast) if waiting else {}
    groups = defaultdict[tuple[str, str, str], list[float]](list)
    for job in waiting:
        name, pace, size = measures_of(plan, job, forecast)
        groups[name, kind_of(job), pace].append(size)
    lines, untimed = [], list[str]()
    for (name, kind, pace), sizes in groups.items():
        if not (pace in runs and all(sizes)):
            untimed.append(f"{name}'s {kind}")
            continue
        asked = card_for(plan, name, kind)
        hardware, own = on_one_hardware(runs[pace], asked)
        lows, highs = zip(*(seconds_for(size, own) for size in sizes), strict=True)
        line = f"  {name}, {kind}: {_spell(sum(lows), sum(highs))} for {_jobs(len(sizes))}"
        line += f", the longest {_spell(max(lows), max(highs))}" * (len(sizes) > 1)
        line += f", by {_jobs(len(own))} on {hardware}"
        lines.append(line + (f", which is not the site's {asked}" if _is_other(hardware, asked) else ""))
    if lines:
        yield "Time, roughly, if no call is cached and jobs run one after another:"
        yield from lines
        if untimed:
            yield f"  Not known until a like job has run, and the data is here: {', '.join(dict.fromkeys(untimed))}."
    elif waiting:
        yield "Hours are forecast once a job of the same kind, model and settings has run here."


def is_timed(job: Job) -> bool:
    """It runs a model, calls a service or fits probes."""
    return _has_a_model(job) and (job.hosted or not job.stays_on_host)


def measures_of(plan: Plan, job: Job, forecast: Forecast) -> tuple[str, str, float]:
    """Its model's name, its pace and its size."""
    model = _model(plan, job)
    pace = _pace(job, read_manifest(model.directory).content) if model.manifest.exists() else ""
    return model.name, pace, _size(plan, job, forecast)


def card_for(plan: Plan, model: str, kind: str) -> str | None:
    return plan.site.request(model).gpu_type if kind not in ("probes", "baselines") else None


def seconds_for(size: float, runs: list[Run]) -> tuple[float, float]:
    """Runs of one size cannot tell loading from working. The bounds are then that all was the one, or the other."""
    sizes, seconds = [run.size for run in runs], [run.seconds for run in runs]
    if max(sizes) >= _OTHER_SIZE * min(sizes):
        rate, loading = linear_regression(sizes, seconds)
        if rate > 0 and loading >= 0:
            return (loading + rate * size,) * 2
    low, high = sorted((fmean(seconds), size * sum(seconds) / sum(sizes)))
    return low, high


def runs_by_pace(forecast: Forecast) -> dict[str, list[Run]]:
    """By pace. Those under earlier settings count too, such as a pilot's: their inputs are found by content."""
    stored = list(_stored())
    graph = Graph(jobs={manifest.content: job for job, manifest in stored})
    runs = defaultdict(list)
    for job, manifest in stored:
        # An input may have been pruned, and a kind or its settings may be those of another release.
        with suppress(KeyError, ValueError, OSError, TomflowError):
            if not _has_a_model(job) or manifest.facts_as(RunFacts).resumed:
                continue
            pace, works = _pace(job, read_manifest(_model(graph, job).directory).content), work_of(manifest)
            size, calls = _size(graph, job, forecast), sum(work.facts.requests for work in works)
            if job.stage == "train":
                facts = manifest.facts_as(TrainingFacts)
                size *= facts.steps / job.spec(TrainingSpec).stage.steps(facts.given)
            for work in works:
                # Equal answers are judged once, so a judge's calls are known only afterwards.
                done = work.facts.computed if job.kind == "judgments" else size * work.facts.computed / (calls or 1)
                if done := done if job.engine else size:
                    runs[pace].append(Run(done, work.seconds, _hardware(job, work), manifest.started))
    return runs


def _stored() -> Iterator[tuple[Job, Manifest]]:
    for root in (layout.RESULTS, layout.PRIVATE):
        for stage in layout.STAGES:
            for path in sorted((root / stage).glob(f"*/*/{MANIFEST}")):
                with suppress(TomflowError):
                    manifest = read_manifest(path.parent)
                    fields = manifest.model_dump(include=set(Job.model_fields))
                    yield Job(**fields, stage=stage, needs=[], private=root == layout.PRIVATE), manifest


def _has_a_model(job: Job) -> bool:
    return job.step.needs != "host" and bool("model" in job.inputs or job.of_role("states"))


def _model(graph: Graph, job: Job) -> Job:
    """A probe's is that of its states."""
    return graph.input(job if "model" in job.inputs else next(iter(graph.inputs(job, "states").values())), "model")


def _pace(job: Job, model: str) -> str:
    """Equal for jobs that do as much in a second. Where the size is not measured, all settings must be equal."""
    settings: list[object] = [job.settings]
    if job.stage == "train":
        spec = job.spec(TrainingSpec)
        settings = [
            spec.hardware.model_dump(),
            spec.method,
            spec.dtype,
            spec.stage.model_dump(exclude=_NO_MATTER_TO_PACE),
        ]
        settings.append(bool(isinstance(spec, SftSpec) and spec.lora and spec.lora.dropout))  # It shares no story.
    elif kind_of(job) in ("replies", "judgments", "states", "baseline_states"):
        settings = [job.spec(Loading).model_dump(include={"dtype", "quantization", "gpus"}), job.uses_vllm]
        if api := job.engine and job.engine.api:
            settings.append(api.model_dump(include={"concurrency", "reasoning_tokens", "options"}))
    return digest([kind_of(job), model, settings])


def _size(graph: Graph, job: Job, forecast: Forecast) -> float:
    """In a unit of the job's kind. It is 0 if the data is not here."""
    if job.stage == "train":
        return forecast.load(graph, job).tokens
    if kind_of(job) == "replies":
        return forecast.load(graph, job).tokens / (job.spec(ShardSpec).shards if job.kind == "shard" else 1)
    if job.kind == "judgments":
        return forecast.load(graph, job).calls
    if job.kind in ("states", "baseline_states"):
        return forecast.load(graph, job).tokens * (job.spec(StatesSpec).shuffles or 1)
    return forecast.load(graph, job).calls if job.of_role("items") else len(job.inputs)


def _hardware(job: Job, work: Work) -> str:
    if job.hosted:
        return "its service"
    if gpu := work.hardware.get("gpu"):
        return gpu
    # vLLM's GPU belongs to another process, which the job may not have seen.
    return f"a machine with {work.hardware.get('cpus')} cores" + " and no GPU" * (not job.uses_vllm)


def on_one_hardware(runs: list[Run], asked: str | None) -> tuple[str, list[Run]]:
    """The site's card if any job ran on it, and else the latest."""
    hardware = max(runs, key=lambda run: (not _is_other(run.hardware, asked), run.started)).hardware
    return hardware, [run for run in runs if run.hardware == hardware]


def _is_other(hardware: str, asked: str | None) -> bool:
    return bool(asked and hardware != "its service" and family_of(asked) not in ("", family_of(hardware)))


def _jobs(count: int) -> str:
    return f"{count} job{'s' * (count != 1)}"


def _spell(low: float, high: float) -> str:
    unit, name = (3600, "hour") if high >= 3600 else (60, "minute") if high >= 60 else (1, "second")
    amount = " to ".join(dict.fromkeys(f"{float(f'{bound / unit:.2g}'):,g}" for bound in (low, high)))
    return f"{amount} {name}{'s' * (amount != '1')}"
