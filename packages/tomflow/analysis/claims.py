"""The verdict on each claim that a study declares, with one row for each of its contrasts and models."""

from dataclasses import asdict

import polars as pl

from tomflow.analysis.evidence import Comparison, Evidence
from tomflow.claims import Contrast
from tomflow_core.errors import TomflowError, suggest
from tomflow_stats.claims import Prediction, decide, overall
from tomflow_stats.comparison import ESTIMATE, Row, columns
from tomflow_stats.effects import weighted
from tomflow_stats.pairing import paired, standardised
from tomflow_stats.power import detectable

_SCHEMA = (
    columns(pl.String, "claim says model verdict condition baseline benchmark metric minus scale expect outcome")
    | ESTIMATE
    | columns(pl.Float64, "margin p_within p_within_adjusted p_beyond p_beyond_adjusted detectable")
    | columns(pl.Boolean, "within_margin withheld")
)


def claims(evidence: Evidence) -> pl.DataFrame:
    stats, rows, predictions = evidence.stats, list[Row](), []
    for name, claim in stats.claims.items():
        for model in dict.fromkeys(label.model for label in evidence.trained):
            for contrast in claim.contrasts:
                label = evidence.conditions[f"{model}.{contrast.arm}.{contrast.stage}"]
                comparison = evidence.comparison(label, contrast.against)
                tests = _tests(evidence, name, contrast, comparison)
                estimate = paired if contrast.scale == "raw" else standardised
                changes = (estimate(*evidence.sides(comparison, *test)) for test in tests)
                effect = weighted(*zip((1, -1), changes, strict=False))
                margin, withheld = (
                    contrast.margin or claim.margin or stats.margin,
                    any(evidence.withheld(*test) for test in tests),
                )
                # A single effect is the same test on either scale.
                key = str((comparison.names, tests, contrast.minus and contrast.scale))
                predictions.append(
                    Prediction(key, effect, contrast.expect, margin, contrast.scale, testable=not withheld)
                )
                rows.append(
                    {"claim": name, "says": claim.says, "model": model, "metric": tests[0][1], **comparison.names}
                    | contrast.model_dump(include={"benchmark", "minus", "scale", "expect"})
                    | effect.summary(stats.confidence)
                    | {
                        "margin": margin,
                        "detectable": detectable(effect, stats.confidence, stats.power),
                        "withheld": withheld,
                    }
                )
    rows = [row | asdict(decision) for row, decision in zip(rows, decide(predictions, stats.alpha), strict=True)]
    for row in rows:
        siblings = (other for other in rows if (other["claim"], other["model"]) == (row["claim"], row["model"]))
        row["within_margin"] = row["p_within_adjusted"] is not None and row["p_within_adjusted"] < stats.alpha
        row["verdict"] = overall(other["outcome"] for other in siblings)
    return pl.DataFrame(rows, schema=_SCHEMA)


def _tests(evidence: Evidence, claim: str, contrast: Contrast, comparison: Comparison) -> list[tuple[str, str]]:
    tests = []
    for benchmark in filter(None, (contrast.benchmark, contrast.minus)):
        if not (measured := evidence.leading(comparison, benchmark)):
            raise TomflowError(f"params.yaml: stats.claims.{claim} is on {benchmark}, which has no item to test it on.")
        metric = contrast.metric or measured[0]
        if metric not in measured:
            raise TomflowError(
                f"params.yaml: stats.claims.{claim} has the metric {metric}, which {benchmark} lacks. "
                f"{suggest(metric, measured)}"
            )
        tests.append((benchmark, metric))
    return tests
