"""The published sets of answers that people scored. A judge is calibrated on them, or learns from them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tomflow_data import fauxpas_eai, mindca, tomchallenges
from tomflow_data.ratings import Scored
from tomflow_data.sources import FAUXPAS_EAI, MINDCA, TOMCHALLENGES, Source


@dataclass(frozen=True)
class ScoredSet:
    source: Source
    load: Callable[[Path], list[Scored]]


SCORED_SETS = {
    each.source.name: each
    for each in (
        ScoredSet(MINDCA, mindca.load),
        ScoredSet(TOMCHALLENGES, tomchallenges.load),
        ScoredSet(FAUXPAS_EAI, fauxpas_eai.load),
    )
}
