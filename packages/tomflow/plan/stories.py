"""Belief stories that a model has a part in: retold as prose, or found by a search for its failures."""

from tomflow.plan.data import plan_model
from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.infer import ENGINE_VERSION, EngineSpec, engine_settings
from tomflow.plan.train import PlannedCheckpoint
from tomflow.study import Study
from tomflow_benchmarks.generated import BELIEF_STORIES
from tomflow_benchmarks.settings import Asking
from tomflow_core.errors import TomflowError, suggest
from tomflow_synth.stories.retelling import RetellingSettings
from tomflow_synth.stories.search import SearchSettings

# Raise a version when the step's output changes.
RETELLING_VERSION = 1
SEARCH_VERSION = 1
_SOURCE = (
    "tomflow_benchmarks/prompts.py",
    "tomflow_benchmarks/trials.py",
    "tomflow_benchmarks/scoring.py",
    "tomflow_grade",
)


class _StoriesSpec(EngineSpec):
    source: str
    asking: Asking
    """How the model is asked the questions."""


class RetellingSpec(_StoriesSpec):
    retelling: RetellingSettings


class SearchSpec(_StoriesSpec):
    search: SearchSettings
    against: str


def plan_retellings(graph: Graph, study: Study, items: dict[str, Job]) -> dict[str, Job]:
    """By benchmark, the jobs that take the place of its items."""
    jobs = {}
    for name, entry in study.benchmarks.items():
        if reteller := entry.retold_by:
            model = reteller.model
            asking = (
                Asking(modes=["generate"], options="letters") if model.api else Asking(modes=["choice"], options="text")
            )
            spec = RetellingSpec(
                **engine_settings(study, model),
                source=entry.source,
                asking=asking,
                retelling=RetellingSettings(**reteller.model_dump(exclude={"model"})),
            )
            weights = plan_model(graph, f"benchmarks.{name}.retold_by", model)
            jobs[name] = graph.add(
                "retelling", name, _version(RETELLING_VERSION), spec, model=weights, items=items[name]
            )
    return jobs


def plan_searches(graph: Graph, study: Study, checkpoints: list[PlannedCheckpoint]) -> dict[str, Job]:
    """By benchmark. A search asks in the first of the benchmark's modes."""
    jobs, known = {}, {each.label.name: each for each in checkpoints}
    for name, entry in study.benchmarks.items():
        if search := entry.search:
            if not (target := known.get(search.against)):
                raise TomflowError(
                    f"params.yaml: benchmarks.{name}.search.against is {search.against}, which is none of the "
                    f"study's checkpoints. {suggest(search.against, known)}"
                )
            asking = entry.hosted_asking if target.subject.api else entry.asking
            spec = SearchSpec(
                **engine_settings(study, target.subject),
                step=target.label.step,
                source=entry.source,
                asking=asking.model_copy(update={"modes": asking.modes[:1]}),
                search=SearchSettings(**search.model_dump(exclude={"against"})),
                against=search.against,
            )
            jobs[name] = graph.add("search", name, _version(SEARCH_VERSION), spec, **target.weights)
    return jobs


def _version(own: int) -> str:
    """The calls are cached, so a change to how they are asked or scored repeats only what it alters."""
    return f"{own}.{ENGINE_VERSION}.{BELIEF_STORIES.version}.{source_version(*_SOURCE)}"
