"""The items that other steps are checked on."""

from tomflow.runtime.graph import Plan
from tomflow.steps.data.jobs import read_items
from tomflow_core.records import Item
from tomflow_synth.stories.search import SearchSettings, search


def foreseen_items(plan: Plan) -> dict[str, list[Item]]:
    """By benchmark. A search has found nothing yet. One that asks no model has the same tags."""
    return {
        name: search(lambda stories: [0.0] * len(stories), SearchSettings(stories=1, nodes=1)).items
        if source.kind == "search"
        else read_items(source.directory)
        for name, source in plan.inputs(plan.page, "tests").items()
    }
