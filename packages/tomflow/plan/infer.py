"""Requests, and one job for each checkpoint that answers them all."""

from typing import Annotated, Any

from tomflow.plan.graph import Graph, Job, by_privacy, source_version
from tomflow.plan.train import Loading, PlannedCheckpoint, loading
from tomflow.study import Study
from tomflow_benchmarks.settings import Asking
from tomflow_core.settings import ADDED, Settings
from tomflow_models.settings import Api, InferenceSettings, ModelSettings, PromptFormat

ENGINE_VERSION = 1
"""Raise it when an engine's replies change. It also enters the key of every cached call."""


class RequestsSpec(Settings):
    benchmark: str
    asking: Asking
    format: PromptFormat


class EngineSpec(Loading):
    inference: InferenceSettings
    api: Annotated[Api | None, ADDED] = None
    step: Annotated[int | None, ADDED] = None
    """Of an intermediate checkpoint."""
    steering: Annotated[str | None, ADDED] = None


class ShardSpec(EngineSpec):
    shard: int
    shards: int


def engine_settings(study: Study, model: ModelSettings) -> dict[str, Any]:
    """Those of `EngineSpec`."""
    return loading(model) | {"inference": InferenceSettings() if model.api else study.inference, "api": model.api}


def hooked_loading(model: ModelSettings) -> dict[str, Any]:
    """Only transformers gives access to the layers, and only vLLM has fp8."""
    return loading(model) | ({"quantization": None} if model.inference.quantization == "fp8" else {})


def hooked_settings(study: Study, model: ModelSettings) -> dict[str, Any]:
    """Those of `EngineSpec`, for a model that is steered."""
    return hooked_loading(model) | {"inference": InferenceSettings(batch_tokens=study.inference.batch_tokens)}


def plan_replies(
    graph: Graph, study: Study, checkpoints: list[PlannedCheckpoint], items: dict[str, Job]
) -> dict[str, list[Job]]:
    """By checkpoint. Private benchmarks have a job of their own, so that the replies to the others can be shared."""
    requests = {name: _plan_requests(graph, study, items, model) for name, model in study.models.items()}
    curves, jobs = study.training and study.training.curves, {}
    for checkpoint in checkpoints:
        label, asked = checkpoint.label, requests[checkpoint.label.model]
        if label.step and curves:
            asked = {name: job for name, job in asked.items() if name in curves}
        if label.steering and study.probing and study.probing.steering:
            asked = {name: asked[name] for name in study.probing.steering.benchmarks}
        groups = by_privacy(label.name, asked).items()
        jobs[label.name] = [_plan_replies(graph, study, name, checkpoint, group) for name, group in groups]
    return jobs


def _plan_replies(
    graph: Graph, study: Study, name: str, checkpoint: PlannedCheckpoint, requests: dict[str, Job]
) -> Job:
    """With several jobs, shards answer the requests, and the job of the replies only gathers them."""
    version, count = str(ENGINE_VERSION), checkpoint.subject.inference.jobs
    label = checkpoint.label
    settings = (hooked_settings if label.steering else engine_settings)(study, checkpoint.subject)
    settings |= {"step": label.step, "steering": label.steering}
    inputs: dict[str, Any] = checkpoint.weights | {"requests": requests, "strength": checkpoint.strength}
    shards = [
        graph.add("shard", f"{name}.{n + 1}of{count}", version, ShardSpec(**settings, shard=n, shards=count), **inputs)
        for n in range(count if count > 1 else 0)
    ]
    return graph.add("replies", name, version, EngineSpec(**settings), needs=shards, **inputs)


def _plan_requests(graph: Graph, study: Study, items: dict[str, Job], model: ModelSettings) -> dict[str, Job]:
    source = ("tomflow_benchmarks/prompts.py", "tomflow_benchmarks/trials.py", "tomflow/jobs/infer.py")
    # A method runs in the job of the replies, which a change to it must therefore make again, from cached calls.
    methods = ("tomflow_agents", "tomflow/methods.py", "tomflow_grade")
    # `likelihood` changes no request. Fixed at its first default, it never sends a finished checkpoint back to a GPU.
    asking = {
        name: (entry.hosted_asking if model.api else entry.asking).model_copy(update={"likelihood": "per_character"})
        for name, entry in study.benchmarks.items()
    }
    return {
        name: graph.add(
            "requests",
            f"{name}.{model.format}" + (".hosted" if model.api else ""),
            source_version(*source, *(methods if entry.takes_a_method else ())),
            RequestsSpec(benchmark=name, asking=asking[name], format=model.format),
            items=items[name],
        )
        for name, entry in study.benchmarks.items()
    }
