"""The jobs that take the place of a benchmark's items."""

from tomflow.runtime.features import Step
from tomflow.runtime.loading import ENGINE_VERSION, EngineSpec, engine_settings
from tomflow.runtime.planner import Planner
from tomflow.steps.data.plan import plan_model
from tomflow_benchmarks.benchmark import Benchmark
from tomflow_benchmarks.generated import BELIEF_STORIES
from tomflow_benchmarks.settings import Asking
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.store import Facts
from tomflow_synth.stories.retelling import RetellingSettings
from tomflow_synth.stories.search import SearchSettings


class _StoriesSpec(EngineSpec):
    source: str
    asking: Asking
    """How the model is asked the questions."""


class RetellingSpec(_StoriesSpec):
    retelling: RetellingSettings


class SearchSpec(_StoriesSpec):
    search: SearchSettings
    against: str


class SearchFacts(Facts):
    calls: dict[str, int]
    """The questions that each strategy asked."""


def _version(source: Benchmark) -> str:
    return f"1.{ENGINE_VERSION}.{source.version}.20a095d7400dc4df"


CALLS = "calls.parquet"
"""Every question that a search for failures asked."""
_VERSION = _version(BELIEF_STORIES)
RETELLING = Step("retelling", "data", RetellingSpec, "stories.jobs:retelling", _VERSION, needs="model")
SEARCH = Step("search", "infer", SearchSpec, "stories.jobs:search", _VERSION, needs="model")
STEPS = (RETELLING, SEARCH)


def plan(planner: Planner) -> None:
    _plan_retellings(planner)
    _plan_searches(planner)


def _plan_retellings(planner: Planner) -> None:
    study = planner.study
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
            weights = plan_model(planner, f"benchmarks.{name}.retold_by", model)
            planner.items[name] = planner.add(RETELLING, name, spec, model=weights, items=planner.items[name])


def _plan_searches(planner: Planner) -> None:
    """A search asks in the first of the benchmark's modes."""
    study, known = planner.study, {each.label.name: each for each in planner.checkpoints}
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
            version = _version(planner.benchmarks[name])
            planner.items[name] = planner.add(SEARCH, name, spec, version=version, **target.weights)
