"""What a declared contrast is tested on, and whether a test of its size can decide it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tomflow_stats.claims import Expectation, Prediction, decide
from tomflow_stats.comparison import log_odds
from tomflow_stats.effects import Effect, weighted
from tomflow_stats.pairing import deviation
from tomflow_stats.parts import Parts, Sides, parts, summed
from tomflow_stats.power import fewest
from tomflow_stats.terms import mean_term

_PER_LOGIT = {"raw": 0.25, "standardised": 0.5}
"""What one unit of log-odds is worth at a score of a half. That carries a margin over to the logit scale."""
MOST_STORIES = 10**5


def contrast(tests: Sequence[Sides], scale: str) -> tuple[Parts, list[Effect]]:
    """The change on the first test minus that on any second, and all that must move for it to count."""
    signed = list(zip((1, -1), tests, strict=False))
    units = [1.0 if scale == "raw" else deviation(*test) for test in tests]
    if None in units:
        return Parts(Effect([]), [Effect([])]), []
    change = summed([(sign / (unit or 1), parts(*test)) for (sign, test), unit in zip(signed, units, strict=True)])
    logits = log_odds(signed) if len(tests) > 1 else []
    return change, [*change.decisive, *(weighted((_PER_LOGIT[scale], each)) for each in logits)]


def at_best(prediction: Prediction, stories: Sequence[int]) -> Prediction:
    """With the answers that would favour it most, on tests of so many stories."""
    ideal = {"increase": 1.0, "decrease": -1.0, "no_change": 0.0}[prediction.expect]
    terms = [
        replace(mean_term(np.full((1, count), ideal), np.arange(count), [""]), source=str(number))
        for number, count in enumerate(stories)
    ]
    return replace(prediction, effect=Effect(terms), decisive=())


def stories_needed(expect: Expectation, margin: float, alpha: float) -> int | None:
    """The fewest with which such a contrast could ever be supported, before any correction."""
    alone = Prediction("", Effect([]), expect, margin)
    return fewest(lambda n: decide([at_best(alone, [n])], alpha)[0].outcome == "supported", 2, MOST_STORIES)
