"""Each checkpoint's states on each probed benchmark, and its probes."""

from collections.abc import Sequence
from typing import Annotated

from tomflow.runtime.features import Step
from tomflow.runtime.graph import Job
from tomflow.runtime.loading import Loading, hooked_loading
from tomflow.runtime.planner import PlannedCheckpoint, Planner
from tomflow.study.probing import ProbeTask
from tomflow.study.schema import Study
from tomflow_benchmarks import prompts
from tomflow_benchmarks.settings import OptionStyle
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.languages import LanguageSetting, cut_to
from tomflow_core.settings import ADDED, NOT_HASHED, Settings
from tomflow_probe.settings import ProbeSettings


class Showing(Settings):
    """How a benchmark's items are put to a model whose states are read."""

    options: OptionStyle
    shuffles: Annotated[int, ADDED] = 0
    order_seed: Annotated[int, ADDED] = 0
    language: LanguageSetting = None


class StatesSpec(Loading, Showing):
    batch_tokens: Annotated[int, NOT_HASHED]


class ProbesSpec(Settings):
    tasks: dict[str, ProbeTask]
    probe: ProbeSettings
    showing: dict[str, Showing]


STATES = Step(
    "states", "probe", StatesSpec, "probes.jobs:states", f"1.{prompts.VERSION}", needs="model", takes_turns=True
)
PROBES = Step(
    "probes",
    "probe",
    ProbesSpec,
    "probes.jobs:probes",
    "1e7d6737c1165db1",
    needs="cpus",
    check="probes.jobs:check_folds",
)
STEPS = (STATES, PROBES)
_SHUFFLING = "c35ea9b94cff9164"
"""The version of the orders in which options are shown."""


def plan(planner: Planner) -> None:
    if not ((probing := planner.study.probing) and probing.tasks):
        return
    probed = {task.benchmark: planner.items[task.benchmark] for task in probing.tasks.values()}
    showing = {name: _showing(planner.study, name) for name in probed}
    fitting = ProbeSettings(**probing.model_dump(include=set(ProbeSettings.model_fields)))
    spec = ProbesSpec(tasks=probing.tasks, probe=fitting, showing=showing)
    for checkpoint in examined(planner):
        if not checkpoint.subject.api:
            states = {name: _plan_states(planner, checkpoint, name, showing[name]) for name in probed}
            planner.add(PROBES, checkpoint.label.name, spec, items=probed, states=states)


def examined(planner: Planner) -> list[PlannedCheckpoint]:
    """The final checkpoints that `probing` names, or else those of its stages."""
    if not (probing := planner.study.probing):
        return []
    if probing.checkpoints:
        return checkpoints_named(planner, probing.checkpoints, "probing.checkpoints")
    return [each for each in planner.checkpoints if each.label.stage in probing.stages and each.label.is_final]


def checkpoints_named(planner: Planner, names: Sequence[str], key: str) -> list[PlannedCheckpoint]:
    """Final checkpoints, each by its own name or by its condition's. `key` is where params.yaml lists them."""
    final = [each for each in planner.checkpoints if each.label.is_final]
    known = list(dict.fromkeys(name for each in final for name in (each.label.condition, each.label.name)))
    if unknown := [name for name in names if name not in known]:
        raise TomflowError(
            f"params.yaml: {key} has {unknown[0]}, which is none of the study's final checkpoints. "
            f"{suggest(unknown[0], known)}"
        )
    return [each for each in final if each.label.condition in names or each.label.name in names]


def _showing(study: Study, benchmark: str) -> Showing:
    entry = study.benchmarks[benchmark]
    seed = entry.seed if entry.shuffles else 0
    return Showing(options=entry.options, shuffles=entry.shuffles, order_seed=seed, language=cut_to(entry.language))


def _plan_states(planner: Planner, checkpoint: PlannedCheckpoint, benchmark: str, showing: Showing) -> Job:
    settings = hooked_loading(checkpoint.subject) | showing.model_dump()
    spec = StatesSpec(**settings, batch_tokens=planner.study.inference.batch_tokens)
    name, version = f"{checkpoint.label.name}.{benchmark}", f"{STATES.version}.{_SHUFFLING}" if spec.shuffles else None
    return planner.add(STATES, name, spec, version=version, **checkpoint.weights, items=planner.items[benchmark])
