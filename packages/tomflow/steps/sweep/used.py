"""A study's settings as one of its models was really trained with them."""

from collections.abc import Mapping

from tomflow.runtime.choices import Chosen
from tomflow.runtime.graph import Graph
from tomflow.steps.sweep.plan import CHOICE, ChoiceSpec
from tomflow.study.arms import Overrides
from tomflow.study.recipes import merged
from tomflow.study.schema import Study
from tomflow.study.sweeps import Values, nested


def as_trained(graph: Graph, study: Study, model: str) -> Study:
    """As if each arm had the chosen values under its own `settings`. The model's choices must have been made."""
    chosen: dict[str, Values] = {}
    for job in graph.of_kind(CHOICE.kind):
        if (spec := job.spec(ChoiceSpec)).model == model:
            chosen.setdefault(spec.arm, {}).update(job.facts(Chosen).values)
    return with_chosen(study, chosen)


def with_chosen(study: Study, chosen: Mapping[str, Values]) -> Study:
    """`chosen` is by the arm that had the trials."""
    if not (chosen and (training := study.training) and (sweep := training.sweep)):
        return study
    arms = dict(training.arms)
    for name, arm in training.arms.items():
        values = {key: chosen[sweep.leader(name, training.arms)][key] for key in training.swept(name)}
        settings = Overrides.model_validate(merged(arm.settings.model_dump(), nested(values)))
        arms[name] = arm.model_copy(update={"settings": settings})
    return study.model_copy(update={"training": training.model_copy(update={"arms": arms, "sweep": None})})
