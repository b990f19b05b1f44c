"""One job for each label that is steered along, in each checkpoint."""

from typing import Annotated

from tomflow.runtime.features import Step
from tomflow.runtime.loading import Loading, hooked_loading
from tomflow.runtime.planner import Planner
from tomflow.steps.probes.plan import checkpoints_named, examined
from tomflow.study.steer_along import Pushing
from tomflow_benchmarks import prompts
from tomflow_benchmarks.settings import Asking, Protocol
from tomflow_core.errors import TomflowError
from tomflow_core.languages import cut_to
from tomflow_core.settings import NOT_HASHED


class FlipsSpec(Loading):
    task: Annotated[str, NOT_HASHED]
    label: str
    where: dict[str, list[str]]
    pushing: Pushing
    asking: Asking
    source: Annotated[str, NOT_HASHED]
    protocol: Annotated[Protocol, NOT_HASHED]
    """Both enter by the items' fingerprint."""
    batch_tokens: Annotated[int, NOT_HASHED]


FLIPS = Step(
    "flips", "probe", FlipsSpec, "flips.jobs:flips", f"4.{prompts.VERSION}", needs="model", check="flips.jobs:check"
)
STEPS = (FLIPS,)


def plan(planner: Planner) -> None:
    if not (probing := planner.study.probing):
        return
    for name, along in probing.steer_along.items():
        task = probing.tasks[name]
        entry = planner.study.benchmarks[task.benchmark]
        asking = Asking(
            modes=["choice"],
            language=cut_to(entry.language),
            seed=entry.seed if entry.shuffles else 0,
            **entry.model_dump(include={"options", "shuffles", "likelihood"}),
        )
        key = f"probing.steer_along.{name}.checkpoints"
        named = checkpoints_named(planner, along.checkpoints, key) if along.checkpoints else examined(planner)
        if along.checkpoints and (hosted := [each.label.name for each in named if each.subject.api]):
            raise TomflowError(f"params.yaml: {key} has {hosted[0]}, which is hosted and cannot be steered.")
        for checkpoint in (each for each in named if not each.subject.api):
            spec = FlipsSpec(
                **hooked_loading(checkpoint.subject),
                **task.model_dump(include={"label", "where"}),
                **entry.model_dump(include={"source", "protocol"}),
                task=name,
                pushing=Pushing(**along.model_dump(include=set(Pushing.model_fields))),
                asking=asking,
                batch_tokens=planner.study.inference.batch_tokens,
            )
            items = planner.items[task.benchmark]
            planner.add(FLIPS, job_name(checkpoint.label.name, name), spec, **checkpoint.weights, items=items)


def job_name(checkpoint: str, task: str) -> str:
    return f"{checkpoint}.{task}"
