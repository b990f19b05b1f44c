"""Whether the items have what the statistics will look for."""

from tomflow.runtime.graph import Job, Plan
from tomflow.steps.stories.checks import foreseen_items
from tomflow_benchmarks.benchmark import tag_values
from tomflow_core.errors import TomflowError


def estimates(plan: Plan, job: Job) -> None:
    items = foreseen_items(plan)
    for name, entry in plan.study.benchmarks.items():
        for tag in entry.breakdowns or []:
            tag_values(items[name], tag)
        if entry.rewrites:
            originals = {item.item_id for item in items[entry.rewrites]}
            if stray := next((item for item in items[name] if item.item_id not in originals), None):
                raise TomflowError(f"{name} rewrites {entry.rewrites}, which has no item {stray.item_id}.")
