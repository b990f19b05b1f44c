"""An effect in its two parts, habit and ability, and on the logit scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from tomflow_stats.effects import Effect, weighted
from tomflow_stats.pairing import Scores, paired, paired_means
from tomflow_stats.terms import Term

Sides = tuple[Scores, Scores]
"""After and before."""

_TRACE = 0.1
"""In answers. A story whose part moved by less owes that to the other stories, from which its habit is predicted."""


@dataclass(frozen=True)
class Parts:
    """`habit` and `ability` add up to `whole`. Answers that choose no option cannot be split, and have neither."""

    whole: Effect
    habit: Effect | None = None
    ability: Effect | None = None
    members: Effect | None = None
    """For a score of groups, the change in ability on their items. It must agree, since a habit can also change in how
    alike it answers the questions of one story."""

    @property
    def decisive(self) -> list[Effect]:
        """All that must move, for a change to count."""
        return [each for each in (self.ability or self.whole, self.members) if each]

    def times(self, weight: float) -> "Parts":
        return summed([(weight, self)])


def parts(after: Scores, before: Scores) -> Parts:
    whole = paired(after, before)
    if after.ability is None or before.ability is None or not whole.terms:
        return Parts(whole)
    ability = _on(whole, after, before, lambda side: side.ability)
    habit = _on(whole, after, before, lambda side: side.values - side.ability)
    grouped = after.members is not None and before.members is not None
    members = _on(None, after, before, lambda side: side.members) if grouped else None
    return Parts(whole, weighted((1, whole), (-1, ability)) if after.f1 else habit, ability, members)


def summed(given: Sequence[tuple[float, Parts]]) -> Parts:
    """A weighted sum. Beside a test that can be split, one that cannot counts as ability throughout."""
    whole = weighted(*((weight, each.whole) for weight, each in given))
    if not any(each.ability for _, each in given):
        return Parts(whole)
    members = weighted(*((weight, each.decisive[-1]) for weight, each in given))
    return Parts(
        whole,
        weighted(*((weight, each.habit) for weight, each in given if each.habit)),
        weighted(*((weight, each.decisive[0]) for weight, each in given)),
        members if any(each.members for _, each in given) else None,
    )


def in_logits(after: Scores, before: Scores, *, of_ability: bool = False) -> Effect:
    """The change in the log-odds of the mean score, by the delta method. Undefined for scores beyond 0 and 1.

    `of_ability` leaves the habit as it was before.
    """
    change = parts(after, before)
    (_, start), effect = paired_means(after, before), change.decisive[0] if of_ability else change.whole
    if start is None or effect.value is None or not all(term.bounded for term in effect.terms):
        return Effect([])
    # Half an answer is added on each side, so that a score of 0 or 1 has log-odds.
    low, high = (
        (np.clip(mean, 0, 1) * effect.n_items + 0.5) / (effect.n_items + 1) for mean in (start, start + effect.value)
    )
    steep_before, steep_after = (float(1 / (mean * (1 - mean))) for mean in (low, high))
    items = np.intersect1d(after.items, before.items, assume_unique=True)
    earlier = before.terms(items)
    if len(earlier) != len(effect.terms):  # Macro-F1 is one term, and its ability has one for each task.
        return in_logits(after, before)
    terms = []
    for difference, own in zip(effect.terms, earlier, strict=True):
        means, errors = (
            steep_after * (change + base) - steep_before * base
            for change, base in ((difference.means, own.means), (difference.errors, own.errors))
        )
        means = means - means.mean() + float(logit(high) - logit(low)) / len(earlier)
        scaled = difference.times(max(steep_before, steep_after))
        terms.append(replace(scaled, means=means, errors=errors, bounded=False))
    return Effect(terms)


def _on(whole: Effect | None, after: Scores, before: Scores, values: Callable[[Scores], np.ndarray | None]) -> Effect:
    """A part counts as unchanged on the stories on which the `whole` is."""
    items = np.intersect1d(after.items, before.items, assume_unique=True)
    ones, others = (replace(side, values=np.asarray(values(side)), f1=None).terms(items) for side in (after, before))
    terms = [one.minus(other) for one, other in zip(ones, others, strict=True)]
    wholes = whole.terms if whole and not after.f1 else terms
    return Effect([_without_traces(term, like, _TRACE / len(terms)) for term, like in zip(terms, wholes, strict=True)])


def _without_traces(term: Term, whole: Term, least: float) -> Term:
    assert term.totals is not None
    assert whole.totals is not None
    return replace(term, totals=term.totals * (np.abs(term.totals) > least) * (np.abs(whole.totals) > 1e-12))
