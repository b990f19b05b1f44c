"""Whether the data support what a study declared, contradict it, or cannot say."""

from collections.abc import Callable, Iterable, Sequence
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
    scale: str = "raw"
    testable: bool = True


@dataclass(frozen=True)
class Decision:
    p_value: float | None
    """For a difference from zero."""
    p_adjusted: float | None
    p_within: float | None
    """For falling short of the margin: in the expected direction or, for `no_change`, in both."""
    p_within_adjusted: float | None
    p_beyond: float | None
    """For exceeding the margin either way. Only `no_change` has it."""
    p_beyond_adjusted: float | None
    outcome: Outcome


def decide(predictions: Sequence[Prediction], alpha: float) -> list[Decision]:
    """Each of the three kinds of test is one of Holm's families."""
    margins = [(each.contrast, each.expect, each.margin, each.scale) for each in predictions]
    families = (
        _family(predictions, [each.contrast for each in predictions], lambda each: each.effect.p_value()),
        _family(predictions, margins, _p_within),
        _family(predictions, margins, _p_beyond),
    )
    decisions = []
    for each, differs, within, beyond in zip(predictions, *families, strict=True):
        shown = (p is not None and p < alpha for _, p in (differs, within, beyond))
        decisions.append(Decision(*differs, *within, *beyond, _outcome(each, *shown)))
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


def _p_within(each: Prediction) -> float | None:
    if each.expect == "no_change":
        return each.effect.p_equivalence(each.margin)
    side = 1 if each.expect == "increase" else -1
    return each.effect.p_beyond(side * each.margin, -side)


def _p_beyond(each: Prediction) -> float | None:
    side = 1 if (each.effect.value or 0) > 0 else -1
    p_value = each.effect.p_beyond(side * each.margin, side) if each.expect == "no_change" else None
    return None if p_value is None else min(1.0, 2 * p_value)


def _outcome(each: Prediction, differs: bool, within: bool, beyond: bool) -> Outcome:
    if each.expect == "no_change":
        return "supported" if within else "contradicted" if beyond else "inconclusive"
    if differs and each.expect == ("increase" if (each.effect.value or 0) > 0 else "decrease"):
        return "supported"
    return "contradicted" if differs or within else "inconclusive"
