"""The rows of the tables of effects and of interactions, for a study and for `tomflow compare`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import polars as pl

from tomflow_stats.effects import Effect, holm, p_together, weighted
from tomflow_stats.intervals import Estimate
from tomflow_stats.pairing import Scores, n_unpaired, paired, paired_means, standardised
from tomflow_stats.parts import Parts, Sides, in_logits, parts, summed
from tomflow_stats.power import detectable, needed
from tomflow_stats.settings import StatsSettings

Row = dict[str, Any]
Schema = dict[str, type[pl.DataType]]


def columns(kind: type[pl.DataType], names: str) -> Schema:
    return dict.fromkeys(names.split(), kind)


def with_intervals(names: str) -> Schema:
    return {f"{name}{end}": pl.Float64 for name in names.split() for end in ("", "_ci_low", "_ci_high")}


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
PARTS = with_intervals("habit ability")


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


def interval_cells(name: str, value: float | None, low: float | None, high: float | None) -> Row:
    """Those of `with_intervals`."""
    return {name: value, f"{name}_ci_low": low, f"{name}_ci_high": high}


def cells(name: str, effect: Effect | None, confidence: float) -> Row:
    low, high = effect.interval(confidence) if effect else (None, None)
    return interval_cells(name, effect.value if effect else None, low, high)


def estimate_cells(name: str, estimate: Estimate) -> Row:
    return interval_cells(name, estimate.value, estimate.ci_low, estimate.ci_high)


def parts_row(change: Parts, confidence: float) -> Row:
    return cells("habit", change.habit, confidence) | cells("ability", change.ability, confidence)


def interaction_rows(domains: Mapping[str, Sequence[Sides]], confidence: float) -> Iterator[Row]:
    """For two conditions' scores on each domain's tests: their mean difference on one domain, minus that on another."""
    for one, other in combinations(domains, 2):
        tests = [(sign / len(domains[name]), test) for sign, name in ((1, one), (-1, other)) for test in domains[name]]
        estimates: dict[str, Callable[[Scores, Scores], Effect]] = {
            "raw": paired,
            "standardised": standardised,
            "logit": in_logits,
        }
        rows = {
            scale: weighted(*((weight, estimate(*test)) for weight, test in tests)).summary(confidence)
            for scale, estimate in estimates.items()
        }
        split = [(weight, parts(*test)) for weight, test in tests]
        if any(each.ability for _, each in split):
            change = summed(split)
            decisive = [*change.decisive, *log_odds(tests)[1:]]
            rows["ability"] = change.decisive[0].summary(confidence) | {"p_value": p_together(decisive)}
        yield from ({"domain": one, "other_domain": other, "scale": scale} | row for scale, row in rows.items())


def log_odds(tests: Sequence[tuple[float, Sides]]) -> list[Effect]:
    """A weighted sum of changes on the logit scale: of the scores, and of their ability alone."""
    return [
        weighted(*((weight, in_logits(*test, of_ability=of_ability)) for weight, test in tests))
        for of_ability in (False, True)
    ]


def interaction_table(rows: Sequence[Row], schema: Schema, alpha: float) -> pl.DataFrame:
    """An interaction `holds` if it is clear, to one side, both on the logit scale and in ability or raw scores.

    An equal gain in log-odds is a larger gain in the middle of the scale than near its end.
    """
    table = adjusted(rows, schema, by="scale")
    same = [name for name, kind in schema.items() if kind == pl.String and name != "scale"]
    leading = pl.when((pl.col("scale") == "ability").any()).then(pl.lit("ability")).otherwise(pl.lit("raw"))
    needed = (pl.col("scale") == leading) | ((pl.col("scale") == "logit") & pl.col("effect").is_not_null())
    clear = (pl.col("p_adjusted") < alpha).fill_null(value=False).filter(needed).all()
    return table.with_columns(holds=(clear & (pl.col("effect").sign().filter(needed).n_unique() == 1)).over(same))


def adjusted(rows: Sequence[Row], schema: Schema, by: str | None = None) -> pl.DataFrame:
    """Holm's family is the whole table, or the rows that agree in the column `by`."""
    return pl.DataFrame(rows, schema=schema).with_columns(p_adjusted=corrected(rows, "p_value", by))


def corrected(rows: Sequence[Row], column: str, by: str | None = None) -> pl.Series:
    found: list[float | None] = [None] * len(rows)
    for family in {row[by] for row in rows} if by else [None]:
        members = [number for number, row in enumerate(rows) if not by or row[by] == family]
        for number, p in zip(members, holm([rows[number][column] for number in members]), strict=True):
            found[number] = p
    return pl.Series(found, dtype=pl.Float64)
