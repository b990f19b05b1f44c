"""The tables of the probe stage, and of written vignettes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from tomflow.analysis import indicators, steering
from tomflow.analysis.evidence import Evidence
from tomflow.analysis.generators import generators
from tomflow.analysis.probes import probe_tables


@dataclass(frozen=True)
class Measurements:
    """What the probe stage stored. The mappings are by checkpoint."""

    outcomes: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    directions: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    coherence: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    scenes: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    lexicon: pl.DataFrame | None = None
    overlap: pl.DataFrame | None = None
    asked_for_phrases: list[str] = field(default_factory=list)
    states: int = 0


def inside_tables(evidence: Evidence, scores: pl.DataFrame, found: Measurements) -> dict[str, pl.DataFrame]:
    directions = [row | {"checkpoint": name} for name, table in found.directions.items() for row in table.to_dicts()]
    overlap = indicators.overlaps(evidence, found.overlap, found.asked_for_phrases, found.states)
    return probe_tables(evidence, found.outcomes) | {
        "directions": pl.DataFrame(directions, schema=steering.DIRECTIONS),
        "coherence": steering.coherence(found.coherence),
        "doses": steering.doses(evidence, found.scenes, found.lexicon),
        "steered": steering.steered(evidence),
        "indicators": overlap,
        "regression": indicators.regression(evidence, overlap, scores),
        "generators": generators(evidence, scores),
    }
