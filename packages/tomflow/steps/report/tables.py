"""Each condition's leading scores, averaged over its seeds. The table for a paper is laid out from them."""

from dataclasses import asdict, replace

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.stats.evidence import Evidence
from tomflow.steps.stats.references import headline
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_core.metrics import Metric
from tomflow_report.cells import SIZES, Row, named_test, plain, with_interval
from tomflow_stats.comparison import columns
from tomflow_stats.intervals import Estimate
from tomflow_stats.seed_means import mean_over_seeds

SCHEMA = (
    columns(pl.String, "condition benchmark metric")
    | columns(pl.Float64, "value ci_low ci_high")
    | columns(pl.Int64, "n_items n_clusters n_seeds")
    | columns(pl.String, "model arm stage")
    | columns(pl.Boolean, "same_source withheld")
)


def _score(row: Row) -> object:
    return "withheld‡" if row["withheld"] else with_interval("value", signed=False)(row)


TABLES = (
    Table(
        "conditions",
        SCHEMA,
        {"Condition": plain("condition"), "Test": named_test},
        {"Score": _score, **SIZES, "Seeds": plain("n_seeds")},
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    return {"conditions": conditions(evidence)}


def conditions(evidence: Evidence) -> pl.DataFrame:
    """Without the intermediate and the steered checkpoints."""
    named = {label.name: label.condition for label in evidence.spec.checkpoints if label.is_final}
    scores = evidence.score_table.with_columns(condition=pl.col("checkpoint").replace_strict(named, default=None))
    by_cell = scores.partition_by("condition", "benchmark", "metric", as_dict=True)
    tests = [
        (name, metric)
        for name, each in evidence.benchmarks.items()
        for metric in headline(benchmark_named(each.source, each.protocol), scores.filter(benchmark=name))
    ]
    rows = []
    for condition in dict.fromkeys(named.values()):
        label = evidence.conditions[condition]
        seen = evidence.spec.arms[label.arm].seen[label.stage] if label.arm else []
        for benchmark, metric in tests:
            if (seeds := by_cell.get((condition, benchmark, metric))) is None:
                continue
            estimate = _averaged(evidence, seeds, benchmark, metric, condition)
            if withheld := evidence.withheld(benchmark, metric):
                estimate = replace(estimate, value=None, ci_low=None, ci_high=None)
            rows.append(
                {"condition": condition, "benchmark": benchmark, "metric": metric, **asdict(estimate)}
                | label.model_dump(include={"model", "arm", "stage"})
                | {"n_seeds": len(seeds) if label.arm else None, "same_source": benchmark in seen, "withheld": withheld}
            )
    return pl.DataFrame(rows, schema=SCHEMA)


def _averaged(evidence: Evidence, seeds: pl.DataFrame, benchmark: str, metric: str, condition: str) -> Estimate:
    """`seeds` are the condition's rows in the table of scores."""
    first = Estimate(*seeds.select("value", "ci_low", "ci_high", "n_items", "n_clusters").row(0))
    if len(seeds) == 1:
        return first
    by_item = evidence.scores.get((benchmark, metric, condition))
    if seeds["value"].has_nulls():
        return replace(first, value=None, ci_low=None, ci_high=None)
    if by_item is None:  # A metric that only describes keeps no scores by item.
        return replace(first, value=float(seeds["value"].to_numpy().mean()), ci_low=None, ci_high=None)
    found = mean_over_seeds(by_item, evidence.stats.confidence, is_difference=Metric.named(metric).is_difference)
    return replace(found, n_clusters=len(set(by_item.clusters.tolist())))
