"""How many indicator phrases a model shares with the reference, and whether that predicts its accuracy.

The published tables call that share `overlap`.
"""

import math
from dataclasses import asdict
from typing import get_args

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.graph import Job
from tomflow.runtime.task import Task
from tomflow.steps.indicators.plan import CLUSTERS, ClustersFacts
from tomflow.steps.stats.evidence import Evidence
from tomflow.study.probing import Indicators
from tomflow_benchmarks.vignette_items import PREFERENCE
from tomflow_core.metric_columns import metric_is
from tomflow_core.metrics import Metric
from tomflow_core.records import Mode
from tomflow_core.tables import read_table
from tomflow_report.cells import CHECKPOINT, named_test, p_of, plain, rounded, significant, with_interval
from tomflow_stats.comparison import Row, columns
from tomflow_stats.intervals import mean_score
from tomflow_stats.regression import standardised_fit

_FEWEST_MODELS = 8
"""Twice the number of coefficients."""
_FEWEST_WITHOUT_A_FAMILY = 6
_INDICATORS = (
    columns(pl.String, "checkpoint")
    | columns(pl.Float64, "threshold overlap ci_low ci_high control phrases_per_state")
    | columns(pl.Int64, "n_states n_unanswered")
)
_REGRESSION = (
    columns(pl.String, "benchmark metric")
    | columns(pl.Float64, "threshold")
    | columns(pl.String, "left_out predictor")
    | columns(pl.Float64, "beta ci_low ci_high p_value r_squared")
    | columns(pl.Int64, "n_models")
    | columns(pl.String, "note")
)
TABLES = (
    Table(
        "indicators",
        _INDICATORS,
        CHECKPOINT,
        {
            "Distance": significant("threshold"),
            "Overlap": with_interval("overlap", signed=False),
            "With other states": rounded("control"),
            "Phrases for a state": significant("phrases_per_state"),
            "States": plain("n_states"),
            "Unanswered": plain("n_unanswered"),
        },
    ),
    Table(
        "regression",
        _REGRESSION,
        {
            "Test": named_test,
            "Without": plain("left_out"),
            "Predictor": lambda row: row["predictor"] and row["predictor"].replace("_", " "),
            "No fit": plain("note"),
        },
        {
            "Distance": significant("threshold"),
            "Beta": with_interval("beta"),
            "p": p_of("p_value"),
            "Variance explained": rounded("r_squared"),
            "Models": plain("n_models"),
        },
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    if not (settings := evidence.spec.probing and evidence.spec.probing.indicators):
        return {}
    (clusters,) = task.sources(CLUSTERS.kind).values()
    shares = _shares(evidence, settings, clusters)
    return {"indicators": shares, "regression": _regression(evidence, settings, shares)}


def _shares(evidence: Evidence, settings: Indicators, clusters: Job) -> pl.DataFrame:
    """A checkpoint may have given no phrase for any of the reference's states."""
    rows, shared, states = [], read_table(clusters.directory / "overlap.parquet"), clusters.facts(ClustersFacts).states
    for checkpoint in clusters.of_role("phrases"):
        for threshold in settings.thresholds:
            own = shared.filter(checkpoint=checkpoint, threshold=threshold)
            estimate = mean_score(own["shared"].to_numpy(), own["state"].to_numpy(), evidence.stats.confidence)
            means = {"control": own["control"].mean(), "phrases_per_state": own["n_phrases"].mean()}
            counts = {"n_states": len(own), "n_unanswered": states - len(own)}
            names = {"checkpoint": checkpoint, "threshold": threshold, "overlap": estimate.value}
            rows.append(asdict(estimate) | names | means | counts)
    return pl.DataFrame(rows, schema=_INDICATORS)


def _regression(evidence: Evidence, settings: Indicators, shares: pl.DataFrame) -> pl.DataFrame:
    """Over the untrained models. Where there is no fit, a row says why."""
    rows, usable = list[Row](), evidence.untrained_scores.drop_nulls("value")
    answered = shares.filter(pl.col("n_states") >= pl.col("n_unanswered"))
    for benchmark in settings.benchmarks:
        implicit = (Metric("implicit", mode) for mode in get_args(Mode))
        metrics = [metric for metric in implicit if len(usable.filter(benchmark=benchmark, metric=str(metric)))]
        if not metrics:
            rows.append({"benchmark": benchmark, "n_models": 0, "note": "No model has a trusted implicit score."})
        for metric in metrics:
            models = _models(evidence, usable, benchmark, settings.benchmarks[0], metric).join(
                answered.select("checkpoint", "threshold", "overlap").drop_nulls(),
                on="checkpoint",
                maintain_order="left",
            )
            names, count = {"benchmark": benchmark, "metric": str(metric)}, models["checkpoint"].n_unique()
            if count < _FEWEST_MODELS:
                note = (
                    f"Too few models: it needs {_FEWEST_MODELS} with phrases for half of the states, `billions` and a "
                    f"description preference, and this study has {count}."
                )
                rows.append(names | {"n_models": count, "note": note})
                continue
            for threshold in settings.thresholds:
                own = models.filter(threshold=threshold)
                for family in [
                    None,
                    *(own["family"].unique(maintain_order=True) if threshold == settings.threshold else ()),
                ]:
                    kept = own.filter(pl.col("family").ne_missing(family))
                    about = names | {"threshold": threshold, "left_out": family, "n_models": len(kept)}
                    rows += [about | row for row in _fit(kept, evidence.stats.confidence)]
    return pl.DataFrame(rows, schema=_REGRESSION)


def _models(evidence: Evidence, scores: pl.DataFrame, benchmark: str, first: str, metric: Metric) -> pl.DataFrame:
    """The preference is by the same mode as the accuracy, if it was measured so."""
    sides = scores.filter(metric_is(lambda each: each.but(mode=None) == Metric(PREFERENCE)), benchmark=first)
    alike = sides.filter(metric=str(Metric(PREFERENCE, metric.mode)))
    dialogue = dict((alike if len(alike) else sides).select("model", "value").rows())
    rows = []
    own = scores.filter(benchmark=benchmark, metric=str(metric)).select("checkpoint", "model", "value")
    for checkpoint, model, accuracy in own.rows():
        if (facts := evidence.spec.models[model]).billions and model in dialogue:
            rows.append((checkpoint, facts.family, accuracy, math.log(facts.billions), 1 - dialogue[model]))
    schema = columns(pl.String, "checkpoint family") | columns(pl.Float64, "accuracy log_size description_preference")
    return pl.DataFrame(rows, schema=schema, orient="row")


def _fit(models: pl.DataFrame, confidence: float) -> list[Row]:
    if len(models) < _FEWEST_WITHOUT_A_FAMILY:
        return [{"note": "Too few models are left."}]
    predictors = {name: models[name].to_list() for name in ("overlap", "log_size", "description_preference")}
    fit = standardised_fit(models["accuracy"].to_list(), predictors, confidence)
    return fit or [{"note": "A variable is the same for every model, or follows from the others."}]
