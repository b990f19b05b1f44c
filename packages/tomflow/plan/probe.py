"""Hidden states, and the probes that are fitted to them."""

from typing import Annotated

from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.train import Loading, PlannedCheckpoint, loading
from tomflow.study import ProbeTask, Study
from tomflow_benchmarks import prompts
from tomflow_benchmarks.settings import OptionStyle
from tomflow_core.settings import NOT_HASHED, Settings
from tomflow_probe.settings import ProbeSettings

STATES_VERSION = 1
"""Raise it when the stored states change."""


class StatesSpec(Loading):
    options: OptionStyle
    batch_tokens: Annotated[int, NOT_HASHED]


class ProbesSpec(Settings):
    tasks: dict[str, ProbeTask]
    probe: ProbeSettings


def plan_probes(
    graph: Graph, study: Study, checkpoints: list[PlannedCheckpoint], items: dict[str, Job]
) -> dict[str, Job]:
    if not (probing := study.probing):
        return {}
    spec = ProbesSpec(tasks=probing.tasks, probe=ProbeSettings(**probing.model_dump(exclude={"tasks", "stages"})))
    version = source_version("tomflow_probe", "tomflow/jobs/probe.py")
    probed = {task.benchmark: items[task.benchmark] for task in probing.tasks.values()}
    jobs = {}
    for checkpoint in checkpoints:
        if checkpoint.label.stage in probing.stages and not (checkpoint.subject.api or checkpoint.label.step):
            states = {name: _plan_states(graph, study, checkpoint, name, job) for name, job in probed.items()}
            name = checkpoint.label.name
            jobs[name] = graph.add("probes", name, version, spec, items=probed, states=states)
    return jobs


def _plan_states(graph: Graph, study: Study, checkpoint: PlannedCheckpoint, benchmark: str, items: Job) -> Job:
    settings = loading(checkpoint.subject)
    if settings["quantization"] == "fp8":  # Only vLLM has it, and hidden states come from transformers.
        settings["quantization"] = None
    spec = StatesSpec(
        **settings,
        options=study.benchmarks[benchmark].options,
        batch_tokens=study.inference.batch_tokens,
    )
    name, version = f"{checkpoint.label.name}.{benchmark}", f"{STATES_VERSION}.{prompts.VERSION}"
    return graph.add("states", name, version, spec, model=checkpoint.model, adapter=checkpoint.adapter, items=items)
