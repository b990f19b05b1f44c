"""Overlap with the reference's indicator phrases, and whether it predicts a model's accuracy."""

import math
from dataclasses import asdict

import polars as pl

from tomflow.analysis.evidence import Evidence
from tomflow_benchmarks.vignettes import PREFERENCE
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


def overlaps(evidence: Evidence, shared: pl.DataFrame | None, asked: list[str], states: int) -> pl.DataFrame:
    """`asked` are the checkpoints, some of which may have given no phrase for any of the reference's `states`."""
    rows, settings = [], evidence.spec.probing and evidence.spec.probing.indicators
    if shared is None or not settings:
        return pl.DataFrame(schema=_INDICATORS)
    for checkpoint in asked:
        for threshold in settings.thresholds:
            own = shared.filter(checkpoint=checkpoint, threshold=threshold)
            estimate = mean_score(own["shared"].to_numpy(), own["state"].to_numpy(), evidence.stats.confidence)
            means = {"control": own["control"].mean(), "phrases_per_state": own["n_phrases"].mean()}
            counts = {"n_states": len(own), "n_unanswered": states - len(own)}
            names = {"checkpoint": checkpoint, "threshold": threshold, "overlap": estimate.value}
            rows.append(asdict(estimate) | names | means | counts)
    return pl.DataFrame(rows, schema=_INDICATORS)


def regression(evidence: Evidence, overlap: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """Over the untrained models. Where there is no fit, a row says why."""
    rows, settings = list[Row](), evidence.spec.probing and evidence.spec.probing.indicators
    if not settings:
        return pl.DataFrame(schema=_REGRESSION)
    usable = scores.filter(pl.col("steering").is_null(), stage="base", withheld=False).drop_nulls("value")
    answered = overlap.filter(pl.col("n_states") >= pl.col("n_unanswered"))
    for benchmark in settings.benchmarks:
        modes = [
            m for m in ("likelihood", "generation") if len(usable.filter(benchmark=benchmark, metric=f"implicit_{m}"))
        ]
        if not modes:
            rows.append({"benchmark": benchmark, "n_models": 0, "note": "No model has a trusted implicit score."})
        for mode in modes:
            models = _models(evidence, usable, benchmark, settings.benchmarks[0], mode).join(
                answered.select("checkpoint", "threshold", "overlap").drop_nulls(),
                on="checkpoint",
                maintain_order="left",
            )
            names, count = {"benchmark": benchmark, "metric": f"implicit_{mode}"}, models["checkpoint"].n_unique()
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


def _models(evidence: Evidence, scores: pl.DataFrame, benchmark: str, first: str, mode: str) -> pl.DataFrame:
    """The preference is by the same mode as the accuracy, if it was measured so."""
    sides = scores.filter(pl.col("metric").str.starts_with(PREFERENCE), benchmark=first)
    alike = sides.filter(metric=f"{PREFERENCE}_{mode}")
    dialogue = dict((alike if len(alike) else sides).select("model", "value").rows())
    rows = []
    own = scores.filter(benchmark=benchmark, metric=f"implicit_{mode}").select("checkpoint", "model", "value")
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
