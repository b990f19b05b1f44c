"""Whether there is a direction to find, and something unseen to measure it on."""

from tomflow.runtime.graph import Job, Plan
from tomflow.steps.data.jobs import read_items
from tomflow.steps.infer.checks import encoder_of
from tomflow.steps.stories.checks import foreseen_items
from tomflow_benchmarks import contrasts
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_core.errors import TomflowError


def scenes(plan: Plan, job: Job) -> None:
    steering = plan.study.probing and plan.study.probing.steering
    assert steering
    vignettes, encoder = read_items(plan.input(job, "items").directory), encoder_of(plan, job)
    contrasts.training_pairs(vignettes)
    contrasts.held_out(vignettes, steering.stories)
    if isinstance(steering.layer, int) and steering.layer > (encoder.layers or steering.layer):
        raise TomflowError(f"probing.steering.layer is {steering.layer}, and the model has {encoder.layers} layers.")


def unseen(plan: Plan, job: Job) -> None:
    steering = plan.study.probing and plan.study.probing.steering
    assert steering
    items = foreseen_items(plan)
    used = [item for pair in contrasts.training_pairs(items[steering.vignettes]) for item in pair]
    texts, stories = {item.context for item in used}, {item.cluster for item in used}
    for name in steering.benchmarks:
        same = _origin(plan, name) == _origin(plan, steering.vignettes)
        if seen := next((i for i in items[name] if i.context in texts or (same and i.cluster in stories)), None):
            raise TomflowError(
                f"{name} holds the story of {seen.item_id}, from which the direction is taken. "
                "Give the steered models a benchmark with `where: {split: val}`."
            )


def _origin(plan: Plan, benchmark: str) -> str:
    entry = plan.study.benchmarks[benchmark]
    return benchmark_named(entry.source, entry.protocol).source.name or entry.source
