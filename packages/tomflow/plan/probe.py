"""Hidden states, and the probes that are fitted to them."""

from typing import Annotated

from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.infer import hooked_loading
from tomflow.plan.train import Loading, PlannedCheckpoint
from tomflow.probing import ProbeTask
from tomflow.study import Study
from tomflow_benchmarks import prompts
from tomflow_benchmarks.settings import OptionStyle
from tomflow_core.settings import ADDED, NOT_HASHED, Settings
from tomflow_probe.settings import ProbeSettings

STATES_VERSION = 1
"""Raise it when the stored states change."""


class Showing(Settings):
    """How a benchmark's items are put to a model whose states are read."""

    options: OptionStyle
    shuffles: Annotated[int, ADDED] = 0
    order_seed: Annotated[int, ADDED] = 0


class StatesSpec(Loading, Showing):
    batch_tokens: Annotated[int, NOT_HASHED]


class ProbesSpec(Settings):
    tasks: dict[str, ProbeTask]
    probe: ProbeSettings
    showing: dict[str, Showing]


def examined(study: Study, checkpoints: list[PlannedCheckpoint]) -> list[PlannedCheckpoint]:
    """The final checkpoints of the stages that `probing` names."""
    stages = study.probing.stages if study.probing else []
    return [each for each in checkpoints if each.label.stage in stages and not each.label.step]


def plan_probes(
    graph: Graph, study: Study, checkpoints: list[PlannedCheckpoint], items: dict[str, Job]
) -> dict[str, Job]:
    if not ((probing := study.probing) and probing.tasks):
        return {}
    probed = {task.benchmark: items[task.benchmark] for task in probing.tasks.values()}
    showing = {name: _showing(study, name) for name in probed}
    fitting = ProbeSettings(**probing.model_dump(include=set(ProbeSettings.model_fields)))
    spec = ProbesSpec(tasks=probing.tasks, probe=fitting, showing=showing)
    version = source_version("tomflow_probe", "tomflow_benchmarks/probed.py", "tomflow/jobs/probe.py")
    jobs = {}
    for checkpoint in examined(study, checkpoints):
        if not checkpoint.subject.api:
            states = {name: _plan_states(graph, study, checkpoint, name, job) for name, job in probed.items()}
            name = checkpoint.label.name
            jobs[name] = graph.add("probes", name, version, spec, items=probed, states=states)
    return jobs


def _showing(study: Study, benchmark: str) -> Showing:
    entry = study.benchmarks[benchmark]
    return Showing(options=entry.options, shuffles=entry.shuffles, order_seed=entry.seed if entry.shuffles else 0)


def _plan_states(graph: Graph, study: Study, checkpoint: PlannedCheckpoint, benchmark: str, items: Job) -> Job:
    settings = hooked_loading(checkpoint.subject) | _showing(study, benchmark).model_dump()
    spec = StatesSpec(**settings, batch_tokens=study.inference.batch_tokens)
    name, version = f"{checkpoint.label.name}.{benchmark}", f"{STATES_VERSION}.{prompts.VERSION}"
    if spec.shuffles:
        version += f".{source_version('tomflow_benchmarks/trials.py')}"
    return graph.add("states", name, version, spec, **checkpoint.weights, items=items)
