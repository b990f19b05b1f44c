"""Requests, and one job for each checkpoint that answers them all."""

from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.train import Loading, PlannedCheckpoint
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


def plan_replies(
    graph: Graph, study: Study, checkpoints: list[PlannedCheckpoint], items: dict[str, Job]
) -> dict[str, Job]:
    formats = dict.fromkeys(checkpoint.format for checkpoint in checkpoints)
    requests = {prompt_format: _plan_requests(graph, study, items, prompt_format) for prompt_format in formats}
    return {
        checkpoint.label.name: graph.add(
            "replies",
            checkpoint.label.name,
            str(ENGINE_VERSION),
            EngineSpec(format=checkpoint.format, dtype=checkpoint.dtype, inference=study.inference),
            model=checkpoint.model,
            adapter=checkpoint.adapter,
            requests=requests[checkpoint.format],
        )
        for checkpoint in checkpoints
    }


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
