"""The estimates for whole tables of per-item scores."""

from dataclasses import asdict

import polars as pl

from tomflow_core.errors import TomflowError
from tomflow_stats.effects import Effect, paired_effect
from tomflow_stats.intervals import mean_score

_UNUSED = ("unparsed", "truncated", "unjudged")
_SCORES = {
    **dict.fromkeys(["value", "ci_low", "ci_high"], pl.Float64),
    **dict.fromkeys(["n_items", "n_clusters", *(f"n_{status}" for status in _UNUSED), "n_cut_off"], pl.Int64),
}
_PROBES = {
    "checkpoint": pl.String,
    "task": pl.String,
    "layer": pl.Int64,
    **dict.fromkeys(["accuracy", "control_accuracy", "ci_low", "ci_high"], pl.Float64),
    **dict.fromkeys(["control_ci_low", "control_ci_high"], pl.Float64),
    **dict.fromkeys(["n_items", "n_clusters"], pl.Int64),
}


def summarise(verdicts: pl.DataFrame, by: list[str], confidence: float) -> pl.DataFrame:
    """One row for each group of verdicts: the mean score, its interval, and how many replies could not be used."""
    rows = []
    for key, group in verdicts.group_by(by, maintain_order=True):
        scored = group.drop_nulls("score")
        estimate = mean_score(scored["score"].to_numpy(), scored["cluster"].to_numpy(), confidence)
        counts = {f"n_{status}": (group["status"] == status).sum() for status in _UNUSED}
        rows.append(dict(zip(by, key, strict=True)) | asdict(estimate) | counts | {"n_cut_off": group["cut_off"].sum()})
    return pl.DataFrame(rows, schema={**dict.fromkeys(by, pl.String), **_SCORES})


def contrast(condition: pl.DataFrame, baseline: pl.DataFrame, confidence: float) -> Effect:
    """Compare two tables of `seed, cluster, item_id, score`. A baseline with one seed pairs with every seed.

    An item that lacks a score on either side, in any seed, is left out, so that every seed has the same items.
    """
    keys = ["item_id"] if baseline["seed"].n_unique() == 1 else ["seed", "item_id"]
    if condition.select("seed", "item_id").is_duplicated().any() or baseline.select(keys).is_duplicated().any():
        raise TomflowError("An item has two scores for one seed, so the conditions cannot be paired.")
    n_seeds = condition["seed"].n_unique()
    pairs = (
        condition.join(baseline.select(*keys, before="score"), on=keys)
        .with_columns(difference=pl.col("score") - pl.col("before"))
        .drop_nulls("difference")
        .filter(pl.len().over("item_id") == n_seeds)
        .sort("seed", "item_id")
    )
    differences = pairs["difference"].to_numpy().reshape(n_seeds, len(pairs) // n_seeds)
    return paired_effect(differences, pairs["cluster"].head(differences.shape[1]).to_numpy(), confidence)


def summarise_probes(outcomes: list[pl.DataFrame], confidence: float) -> pl.DataFrame:
    """One row for each checkpoint, task and layer: the probe's accuracy and its control's, with their intervals."""
    by = ["checkpoint", "task", "layer"]
    rows = []
    for key, group in (pair for table in outcomes for pair in table.group_by(by, maintain_order=True)):
        clusters = group["cluster"].to_numpy()
        real = asdict(mean_score(group["correct"].to_numpy(), clusters, confidence))
        control = mean_score(group["control_correct"].to_numpy(), clusters, confidence)
        accuracies = {"accuracy": real.pop("value"), "control_accuracy": control.value}
        control_bounds = {"control_ci_low": control.ci_low, "control_ci_high": control.ci_high}
        rows.append(dict(zip(by, key, strict=True)) | accuracies | real | control_bounds)
    return pl.DataFrame(rows, schema=_PROBES)
