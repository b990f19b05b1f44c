"""The rows of the tables of effects and of interactions, for a study and for `tomflow compare`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import polars as pl

from tomflow_stats.effects import holm
from tomflow_stats.pairing import Scores, interaction, n_unpaired, paired, paired_means
from tomflow_stats.power import detectable, needed
from tomflow_stats.settings import StatsSettings

Row = dict[str, Any]
Schema = dict[str, type[pl.DataType]]


def columns(kind: type[pl.DataType], names: str) -> Schema:
    return dict.fromkeys(names.split(), kind)


ESTIMATE = columns(pl.Float64, "effect ci_low ci_high p_value p_adjusted") | columns(
    pl.Int64, "n_items n_clusters n_seeds"
)
EFFECTS = (
    columns(pl.String, "benchmark condition baseline")
    | ESTIMATE
    | columns(pl.Float64, "score baseline_score std_error df p_equivalence detectable")
    | columns(pl.Int64, "n_items_needed n_seeds_needed n_unpaired")
)
INTERACTIONS = columns(pl.String, "condition baseline domain other_domain scale") | ESTIMATE


def effect_row(after: Scores, before: Scores, settings: StatsSettings) -> Row:
    effect, level = paired(after, before), (settings.confidence, settings.power)
    error, df = effect.error_and_df or (None, None)
    items, seeds = needed(effect, settings.detect or settings.margin, *level)
    return effect.summary(settings.confidence) | {
        **dict(zip(("score", "baseline_score"), paired_means(after, before), strict=True)),
        "std_error": error,
        "df": df,
        "p_equivalence": effect.p_equivalence(settings.margin),
        "detectable": detectable(effect, *level),
        "n_items_needed": items,
        "n_seeds_needed": seeds,
        "n_unpaired": n_unpaired(after, before),
    }


def interaction_rows(domains: Mapping[str, Sequence[tuple[Scores, Scores]]], confidence: float) -> Iterator[Row]:
    """For two conditions' scores on each domain's tests."""
    for one, other in combinations(domains, 2):
        for scale in ("raw", "standardised"):
            effect = interaction(domains[one], domains[other], standardise=scale != "raw")
            yield {"domain": one, "other_domain": other, "scale": scale} | effect.summary(confidence)


def adjusted(rows: Sequence[Row], schema: Schema, by: str | None = None) -> pl.DataFrame:
    """Holm's family is the whole table, or the rows that agree in the column `by`."""
    table = pl.DataFrame(rows, schema=schema)
    corrected: list[float | None] = [None] * len(rows)
    for family in {row[by] for row in rows} if by else [None]:
        members = [number for number, row in enumerate(rows) if not by or row[by] == family]
        for number, p in zip(members, holm([rows[number]["p_value"] for number in members]), strict=True):
            corrected[number] = p
    return table.with_columns(p_adjusted=pl.Series(corrected, dtype=pl.Float64))
