"""One job for each model that is made from nothing."""

from collections.abc import Iterator

from tomflow.runtime.features import Step
from tomflow.runtime.planner import Planner
from tomflow.study.scratch import Scratch
from tomflow.study.training_sets import TRAINING_SETS
from tomflow_benchmarks import prompts
from tomflow_core.store import Facts


class ScratchFacts(Facts):
    parameters: int
    tokens: int
    """In its vocabulary."""


SCRATCH = Step("scratch", "data", Scratch, "scratch.jobs:scratch", "1", needs="cpus")
STEPS = (SCRATCH,)


def plan(planner: Planner) -> None:
    for name, model in planner.study.models.items():
        if model.scratch:
            planner.add(SCRATCH, name, model.scratch, version=".".join(map(str, _versions(model.scratch))))


def _versions(spec: Scratch) -> Iterator[object]:
    yield from (SCRATCH.version, prompts.VERSION)
    yield from (TRAINING_SETS[name].version for name in spec.generators)
