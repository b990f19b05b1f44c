"""The items that other steps are checked on."""

from tomflow.runtime.graph import Job, Plan
from tomflow.steps.data.jobs import read_items
from tomflow.steps.stories.plan import SEARCH, SearchSpec
from tomflow_core.records import Item
from tomflow_synth.stories.search import SearchSettings, search
from tomflow_synth.stories.spaces import SPACES


def foreseen_items(plan: Plan) -> dict[str, list[Item]]:
    """By benchmark."""
    return {
        name: _unsearched(source) if source.kind == SEARCH.kind else read_items(source.directory)
        for name, source in plan.inputs(plan.page, "tests").items()
    }


def _unsearched(job: Job) -> list[Item]:
    """A search has found nothing yet. One that asks no model has the same tags."""
    world = SPACES[job.spec(SearchSpec).source]
    return search(lambda stories: [0.0] * len(stories), SearchSettings(stories=1, nodes=1), world).items
