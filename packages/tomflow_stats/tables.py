"""The estimates for whole tables of per-item scores."""

from collections.abc import Callable
from dataclasses import asdict

import polars as pl

from tomflow_core.metrics import Metric
from tomflow_stats.correction import corrected_score
from tomflow_stats.f1 import macro_f1
from tomflow_stats.intervals import Estimate, balanced_score, mean_score
from tomflow_stats.pairing import is_corrected, paired, scores_by

_UNUSED = ("unparsed", "truncated", "unjudged")
SUMMARY: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["value", "ci_low", "ci_high"], pl.Float64),
    **dict.fromkeys(["n_items", "n_clusters", *(f"n_{status}" for status in _UNUSED), "n_cut_off"], pl.Int64),
    **dict.fromkeys(["n_refused", "n_replies", "n_read_by_model"], pl.Int64),
    "grader": pl.String,
}
EARNED: dict[str, type[pl.DataType]] = dict.fromkeys(["habit_score", "blind_score", "chance"], pl.Float64)
"""What the checkpoint's own habits, the best blind rule and guessing would score."""


def per_item(verdicts: pl.DataFrame, *kept: str) -> pl.DataFrame:
    """An item's score is the mean over the trials in which it has one."""
    return verdicts.group_by(*kept, "cluster", "item_id", maintain_order=True).agg(pl.col("score").mean())


def _mean(scored: pl.DataFrame, confidence: float) -> Estimate:
    if is_corrected(scored):
        return _corrected(scored, confidence)
    items = per_item(scored)
    if len(scored) and Metric.named(scored["metric"][0]).is_difference:
        return _gap(items, confidence)
    assert not (items["score"] < 0).any(), "a metric that is a difference must say so, or its interval is wrong"
    return mean_score(items["score"].to_numpy(), items["cluster"].to_numpy(), confidence)


def _corrected(scored: pl.DataFrame, confidence: float) -> Estimate:
    items = scored.group_by("cluster", "item_id", maintain_order=True).agg(
        pl.col("score", "rated").fill_nan(None).mean()
    )
    judged, rated, clusters = (items[name].to_numpy() for name in ("score", "rated", "cluster"))
    return corrected_score(judged, rated, clusters, confidence)


def _gap(items: pl.DataFrame, confidence: float) -> Estimate:
    """A gap is a paired difference, from -1 to 1, and so has the interval of an effect."""
    sides = (
        scores_by(items.with_columns(score=(sign * pl.col("score")).clip(0), seed=0, side=sign), "side")[sign,]
        for sign in (1, -1)
    )
    effect = paired(*sides)
    low, high = effect.interval(confidence)
    return Estimate(effect.value, low, high, len(items), items["cluster"].n_unique())


def balanced_of(scored: pl.DataFrame, confidence: float) -> Estimate:
    """For verdicts that also have a `task`."""
    scores, tasks, clusters = (each.to_numpy() for each in per_item(scored, "task").select("score", "task", "cluster"))
    return balanced_score(scores, tasks, clusters, confidence) if len(scores) else _mean(scored, confidence)


def f1_of(scored: pl.DataFrame, confidence: float) -> Estimate:
    """For verdicts that also have a `task`, and the index of the `gold` option. The trials are pooled."""
    columns = scored.select("task", "gold", pl.col("chosen").fill_null(-1), "cluster")
    tasks, gold, chosen, clusters = (column.to_numpy() for column in columns)
    return macro_f1(tasks, gold, chosen, clusters, confidence, scored["item_id"].n_unique())


def _earned(
    scored: pl.DataFrame, value: float | None, *, balanced: bool, f1: bool, subset: bool
) -> dict[str, float | None]:
    """A `subset` may be chosen by its gold, so there the habit's own prediction counts, not what ability leaves."""
    if "ability" not in scored.columns or value is None or scored["ability"].is_null().all():
        return {}
    task = ["task"] if balanced else []
    names = ["ability", "expected", "blind", "chance"]
    items = scored.group_by(*task, "item_id", maintain_order=True).agg(pl.col(names).mean())
    means = items.group_by(task, maintain_order=True).agg(pl.col(names).mean()) if balanced else items
    ability, expected, blind, chance = means.select(pl.col(names).mean()).row(0)
    if f1:
        blind, chance = (f1_of(scored.with_columns(chosen=name), 0.95).value for name in ("blind_choice", "guess"))
    habit = expected if subset and not f1 else min(max(value - ability, 0.0), 1.0)
    # No rule that keeps to one answer gets both of a pair right, and a guess sometimes does.
    best = blind if subset or blind is None else max(blind, chance or 0.0)
    return dict(zip(EARNED, (habit, best, chance), strict=True))


def summarise(
    verdicts: pl.DataFrame,
    by: list[str],
    confidence: float,
    estimator: Callable[[pl.DataFrame, float], Estimate] = _mean,
    *,
    subsets: bool = False,
) -> pl.DataFrame:
    """One row for each group of verdicts: its score, the interval, and how many replies could not be used."""
    rows = []
    for key, group in verdicts.group_by(by, maintain_order=True):
        scored = group.drop_nulls("score")
        estimate = estimator(scored, confidence)
        earned = _earned(scored, estimate.value, balanced=estimator is not _mean, f1=estimator is f1_of, subset=subsets)
        counts = {f"n_{status}": (group["status"] == status).sum() for status in _UNUSED}
        counts |= {"n_cut_off": group["cut_off"].sum(), "n_refused": group["refused"].sum(), "n_replies": len(group)}
        counts["n_read_by_model"] = group.get_column("read_by_model", default=pl.Series([False])).sum()
        rows.append(
            dict(zip(by, key, strict=True))
            | asdict(estimate)
            | counts
            | earned
            | {"grader": group["grader"].max() or None}
        )
    return pl.DataFrame(rows, schema={**dict.fromkeys(by, pl.String), **SUMMARY, **EARNED})
