"""Whether the data support what a study declared, contradict it, or cannot say."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tomflow_stats.effects import Effect, holm, p_together

Expectation = Literal["increase", "decrease", "no_change"]
Outcome = Literal["supported", "contradicted", "inconclusive"]


@dataclass(frozen=True)
class Prediction:
    contrast: str
    """One that several claims rest on is tested, and counted, once."""
    effect: Effect
    expect: Expectation
    margin: float
    scale: str = "raw"
    testable: bool = True
    decisive: Sequence[Effect] = ()
    """What must all move, for a change to count: its ability, and its log-odds. They are in the units of the margin.
    Without any, the effect speaks for itself."""

    @property
    def evidence(self) -> Sequence[Effect]:
        return self.decisive or [self.effect]


@dataclass(frozen=True)
class Decision:
    p_value: float | None
    """For a difference of the score from zero."""
    p_adjusted: float | None
    p_moved: float | None
    """For all that is decisive differing from zero, to one side."""
    p_moved_adjusted: float | None
    p_within: float | None
    """For that and the score falling short of the margin: in the expected direction or, for `no_change`, in both."""
    p_within_adjusted: float | None
    p_beyond: float | None
    """For all that is decisive exceeding the margin, to one side. Only `no_change` has it."""
    p_beyond_adjusted: float | None
    outcome: Outcome


def decide(predictions: Sequence[Prediction], alpha: float) -> list[Decision]:
    """Each kind of test is one of Holm's families."""
    contrasts = [each.contrast for each in predictions]
    margins = [(each.contrast, each.expect, each.margin, each.scale) for each in predictions]
    families = (
        _family(predictions, contrasts, lambda each: each.effect.p_value()),
        _family(predictions, contrasts, _p_moved),
        _family(predictions, margins, _p_within),
        _family(predictions, margins, _p_beyond),
    )
    decisions = []
    for each, differs, moved, within, beyond in zip(predictions, *families, strict=True):
        shown = (p is not None and p < alpha for _, p in (moved, within, beyond))
        decisions.append(Decision(*differs, *moved, *within, *beyond, _outcome(each, *shown)))
    return decisions


def overall(outcomes: Iterable[Outcome]) -> Outcome:
    """A claim says that all its contrasts hold."""
    found = set(outcomes)
    return "contradicted" if "contradicted" in found else "supported" if found == {"supported"} else "inconclusive"


def _family(
    predictions: Sequence[Prediction], keys: Sequence[object], test: Callable[[Prediction], float | None]
) -> list[tuple[float | None, float | None]]:
    """Each prediction's p-value, and that after Holm's correction over the distinct keys."""
    raw = {key: test(each) if each.testable else None for key, each in zip(keys, predictions, strict=True)}
    adjusted = dict(zip(raw, holm(list(raw.values())), strict=True))
    return [(raw[key], adjusted[key]) for key in keys]


def _p_moved(each: Prediction) -> float | None:
    """Never below that of a sign test on stories that all moved. A few stories may agree closely by chance."""
    p_value = p_together(each.evidence)
    # The stories that only a judge scored, in a corrected effect, have no reach of their own.
    stories = min(each.effect.n_clusters, sum(len(term.stories) for term in each.effect.terms if term.reach))
    return None if p_value is None else max(p_value, 2 * 0.5 ** max(stories, 1))


def _unmoved(effect: Effect) -> Effect:
    return Effect([replace(term.times(0), reach=term.reach, totals=None) for term in effect.terms])


def _p_within(each: Prediction) -> float | None:
    """The score counts too: on a test that a blind rule solves, no change in ability can be seen.

    No change is never better shown than if no answer had changed. Small changes say no more about unseen stories.
    """
    unmoved = [_unmoved(each.effect)] if each.expect == "no_change" else []
    side = 1 if each.expect == "increase" else -1
    found = [
        effect.p_equivalence(each.margin) if each.expect == "no_change" else effect.p_beyond(side * each.margin, -side)
        for effect in (each.effect, *each.decisive, *unmoved)
    ]
    return None if None in found else max(p or 0.0 for p in found)


def _p_beyond(each: Prediction) -> float | None:
    return p_together(each.evidence, each.margin) if each.expect == "no_change" else None


def _outcome(each: Prediction, moved: bool, within: bool, beyond: bool) -> Outcome:
    if each.expect == "no_change":
        return "supported" if within else "contradicted" if beyond else "inconclusive"
    if moved and each.expect == ("increase" if (each.evidence[0].value or 0) > 0 else "decrease"):
        return "supported"
    return "contradicted" if moved or within else "inconclusive"
