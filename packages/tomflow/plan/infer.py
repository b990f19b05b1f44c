"""Requests, and one job for each checkpoint that answers them all."""

from typing import Any

from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.train import Loading, PlannedCheckpoint, loading
from tomflow.study import Study
from tomflow_benchmarks.settings import Asking
from tomflow_core.settings import Settings
from tomflow_models.settings import InferenceSettings, PromptFormat

ENGINE_VERSION = 1
"""Raise it when an engine's replies change. It also enters the key of every cached call."""


class RequestsSpec(Settings):
    benchmark: str
    asking: Asking
    format: PromptFormat


class EngineSpec(Loading):
    inference: InferenceSettings


class ShardSpec(EngineSpec):
    shard: int
    shards: int


def plan_replies(
    graph: Graph, study: Study, checkpoints: list[PlannedCheckpoint], items: dict[str, Job]
) -> dict[str, Job]:
    formats = dict.fromkeys(checkpoint.subject.format for checkpoint in checkpoints)
    requests = {prompt_format: _plan_requests(graph, study, items, prompt_format) for prompt_format in formats}
    return {c.label.name: _plan_replies(graph, study, c, requests[c.subject.format]) for c in checkpoints}


def _plan_replies(graph: Graph, study: Study, checkpoint: PlannedCheckpoint, requests: dict[str, Job]) -> Job:
    """With several jobs, shards answer the requests, and the job of the replies only gathers them."""
    name, version, count = checkpoint.label.name, str(ENGINE_VERSION), checkpoint.subject.inference.jobs
    settings: dict[str, Any] = loading(checkpoint.subject) | {"inference": study.inference}
    inputs: dict[str, Any] = {"model": checkpoint.model, "adapter": checkpoint.adapter, "requests": requests}
    shards = [
        graph.add("shard", f"{name}.{n + 1}of{count}", version, ShardSpec(**settings, shard=n, shards=count), **inputs)
        for n in range(count if count > 1 else 0)
    ]
    return graph.add("replies", name, version, EngineSpec(**settings), needs=shards, **inputs)


def _plan_requests(graph: Graph, study: Study, items: dict[str, Job], prompt_format: PromptFormat) -> dict[str, Job]:
    version = source_version("tomflow_benchmarks/prompts.py", "tomflow/jobs/infer.py")
    return {
        name: graph.add(
            "requests",
            f"{name}.{prompt_format}",
            version,
            RequestsSpec(benchmark=name, asking=entry.asking, format=prompt_format),
            items=items[name],
        )
        for name, entry in study.benchmarks.items()
    }
