"""The estimates for whole tables of per-item scores."""

from dataclasses import fields

import numpy as np
import polars as pl

from tomflow_core.metrics import Metric
from tomflow_stats.correction import corrected_score
from tomflow_stats.f1 import macro_f1
from tomflow_stats.intervals import Estimate, balanced_score, mean_score
from tomflow_stats.pairing import paired, scores_by

_UNUSED = ("unparsed", "truncated", "unjudged")
SUMMARY: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["value", "ci_low", "ci_high"], pl.Float64),
    **dict.fromkeys(["n_items", "n_clusters", *(f"n_{status}" for status in _UNUSED), "n_cut_off"], pl.Int64),
    **dict.fromkeys(["n_refused", "n_replies", "n_read_by_model"], pl.Int64),
    "grader": pl.String,
}
EARNED: dict[str, type[pl.DataType]] = dict.fromkeys(["habit_score", "blind_score", "chance"], pl.Float64)
"""What the checkpoint's own habits, the best blind rule and guessing would score."""
_COUNTS = [name for name in SUMMARY if name.startswith("n_") and name not in ("n_items", "n_clusters")]
_OF_HABITS = ["ability", "expected", "blind", "chance"]
_OPTIONAL = {"read_by_model": pl.lit(False)} | dict.fromkeys([*_OF_HABITS, "rated"], pl.lit(None, pl.Float64))


def per_item(verdicts: pl.DataFrame, *kept: str) -> pl.DataFrame:
    """An item's score is the mean over the trials in which it has one. Its replies are counted too."""
    scored = pl.col("score").is_not_null()
    return (
        verdicts.lazy()
        .with_columns(**{name: absent for name, absent in _OPTIONAL.items() if name not in verdicts.columns})
        .with_columns(
            *(pl.when(scored).then(pl.col(name).fill_nan(None)) for name in (*_OF_HABITS, "rated")),
            **{f"n_{status}": pl.col("status") == status for status in _UNUSED},
            corrected=scored & pl.col("rated").is_not_null(),
        )
        .group_by(list(dict.fromkeys([*kept, "metric", "cluster", "item_id"])), maintain_order=True)
        .agg(
            pl.col("score", "rated", *_OF_HABITS).mean(),
            pl.col(f"n_{status}" for status in _UNUSED).sum(),
            pl.col("cut_off", "refused", "read_by_model").sum().name.prefix("n_"),
            pl.col("corrected", "grader").max(),
            n_replies=pl.len(),
        )
        .collect()
    )


def summarise(
    items: pl.DataFrame, by: list[str], confidence: float, *, balanced: bool = False, subsets: bool = False
) -> pl.DataFrame:
    """One row for each group of `per_item`'s rows: its score, the interval, and how many replies could not be used.

    If it is `balanced`, each `task` weighs the same.
    """
    scores, rated = (items[name].cast(pl.Float64).to_numpy() for name in ("score", "rated"))
    stories = items["cluster"].rank("dense").to_numpy()
    tasks = items["task"].rank("dense").to_numpy() if balanced else None

    def estimate(rows: np.ndarray, metric: str, corrected: bool) -> Estimate:
        rows = rows[~np.isnan(scores[rows])]
        if tasks is not None and len(rows):
            return balanced_score(scores[rows], tasks[rows], stories[rows], confidence)
        if corrected:
            return corrected_score(scores[rows], rated[rows], stories[rows], confidence)
        if len(rows) and Metric.named(metric).is_difference:
            return _gap(items[rows].select("cluster", "item_id", "score"), confidence)
        assert not (scores[rows] < 0).any(), "a metric that is a difference must say so, or its interval is wrong"
        return mean_score(scores[rows], stories[rows], confidence)

    groups = _groups(items, by, balanced=balanced)
    members = np.split(groups["row"].explode().to_numpy(), groups["row"].list.len().cum_sum().to_numpy())
    estimates = list(map(estimate, members, groups["of"], groups["corrected"]))
    return _summary(groups, by, estimates, subsets=subsets)


def summarise_f1(verdicts: pl.DataFrame, by: list[str], confidence: float) -> pl.DataFrame:
    """Likewise, for verdicts that also have a `task`, and the index of the `gold` option. The trials are pooled."""
    groups = _groups(per_item(verdicts, *by, "task"), by, balanced=True)
    parts = [rows.drop_nulls("score") for rows in verdicts.partition_by(by)]

    def by_rule(chosen: str) -> pl.Series:
        known = zip(parts, groups["ability"].is_not_null(), strict=True)
        values = [_f1(rows, chosen, confidence).value if split else None for rows, split in known]
        return pl.Series(values, dtype=pl.Float64)

    groups = groups.with_columns(blind=by_rule("blind_choice"), chance=by_rule("guess"))
    return _summary(groups, by, [_f1(rows, "chosen", confidence) for rows in parts], subsets=False)


def _groups(items: pl.DataFrame, by: list[str], *, balanced: bool) -> pl.DataFrame:
    shares = [pl.col(name).mean().over(*by, "task") for name in _OF_HABITS]
    one_of_each = pl.struct(*by, "task").is_first_distinct()
    return (
        items.with_columns([pl.when(one_of_each).then(share) for share in shares] if balanced else [])
        .with_row_index("row")
        .group_by(by, maintain_order=True)
        .agg(
            "row",
            pl.col(_COUNTS).sum(),
            pl.col(_OF_HABITS).mean(),
            pl.col("corrected", "grader").max(),
            of=pl.col("metric").first(),
        )
    )


def _summary(groups: pl.DataFrame, by: list[str], estimates: list[Estimate], *, subsets: bool) -> pl.DataFrame:
    """A subset may be chosen by its gold, so there the habit's own prediction counts, not what ability leaves."""
    found = (
        pl.Series(field.name, [getattr(each, field.name) for each in estimates], SUMMARY[field.name])
        for field in fields(Estimate)
    )
    habit = pl.col("expected") if subsets else (pl.col("value") - pl.col("ability")).clip(0, 1)
    # No rule that keeps to one answer gets both of a pair right, and a guess sometimes does.
    best = pl.when(pl.col("blind").is_not_null()).then(pl.max_horizontal("blind", *([] if subsets else ["chance"])))
    split = pl.col("value").is_not_null() & pl.col("ability").is_not_null()
    earned = {
        name: pl.when(split).then(each) for name, each in zip(EARNED, (habit, best, pl.col("chance")), strict=True)
    }
    schema: dict[str, type[pl.DataType]] = {**dict.fromkeys(by, pl.String), **SUMMARY, **EARNED}
    table = groups.with_columns(found).with_columns(pl.col("grader").replace("", None), **earned)
    return table.select(pl.col(name).cast(kind) for name, kind in schema.items())


def _gap(items: pl.DataFrame, confidence: float) -> Estimate:
    """A gap is a paired difference, from -1 to 1, and so has the interval of an effect."""
    sides = (
        scores_by(items.with_columns(score=(sign * pl.col("score")).clip(0), seed=0, side=sign), "side")[sign,]
        for sign in (1, -1)
    )
    effect = paired(*sides)
    low, high = effect.interval(confidence)
    return Estimate(effect.value, low, high, len(items), items["cluster"].n_unique())


def _f1(scored: pl.DataFrame, chosen: str, confidence: float) -> Estimate:
    columns = scored.select("task", "gold", pl.col(chosen).fill_null(-1), "cluster")
    tasks, gold, choices, clusters = (column.to_numpy() for column in columns)
    return macro_f1(tasks, gold, choices, clusters, confidence, scored["item_id"].n_unique())
