"""Whether the data support what a study declared, contradict it, or cannot say."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from tomflow_stats.effects import Effect, holm

Expectation = Literal["increase", "decrease", "no_change"]
Outcome = Literal["supported", "contradicted", "inconclusive"]


@dataclass(frozen=True)
class Prediction:
    contrast: str
    """One that several claims rest on is tested, and counted, once."""
    effect: Effect
    expect: Expectation
    margin: float
    testable: bool = True


@dataclass(frozen=True)
class Decision:
    p_value: float | None
    """Against no difference."""
    p_adjusted: float | None
    p_margin: float | None
    """Against an effect as large as the margin: in the expected direction or, for `no_change`, in either."""
    p_margin_adjusted: float | None
    outcome: Outcome


def decide(predictions: Sequence[Prediction], alpha: float) -> list[Decision]:
    """Each of the two kinds of test is one of Holm's families."""
    differs = {each.contrast: each.effect.p_value() if each.testable else None for each in predictions}
    small = {(each.contrast, each.expect, each.margin): _p_margin(each) for each in predictions}
    differs_holm = dict(zip(differs, holm(list(differs.values())), strict=True))
    small_holm = dict(zip(small, holm(list(small.values())), strict=True))
    decisions = []
    for each in predictions:
        key = (each.contrast, each.expect, each.margin)
        is_clear, is_small = (p is not None and p < alpha for p in (differs_holm[each.contrast], small_holm[key]))
        outcome = _outcome(each, is_clear=is_clear, is_small=is_small)
        decisions.append(
            Decision(differs[each.contrast], differs_holm[each.contrast], small[key], small_holm[key], outcome)
        )
    return decisions


def overall(outcomes: Iterable[Outcome]) -> Outcome:
    """A claim says that all its contrasts hold."""
    found = set(outcomes)
    return "contradicted" if "contradicted" in found else "supported" if found == {"supported"} else "inconclusive"


def _p_margin(each: Prediction) -> float | None:
    if not each.testable:
        return None
    if each.expect == "no_change":
        return each.effect.p_equivalence(each.margin)
    side = 1 if each.expect == "increase" else -1
    return each.effect.p_beyond(side * each.margin, -side)


def _outcome(each: Prediction, *, is_clear: bool, is_small: bool) -> Outcome:
    """An effect that is real but shown to be within the margin counts as none."""
    if is_small:
        return "supported" if each.expect == "no_change" else "contradicted"
    if not is_clear:
        return "inconclusive"
    return (
        "supported" if each.expect == ("increase" if (each.effect.value or 0) > 0 else "decrease") else "contradicted"
    )
