"""The study's four tables of estimates."""

from collections.abc import Iterator
from dataclasses import asdict

import polars as pl

from tomflow.jobs.task import Task
from tomflow.plan.stats import EstimatesSpec
from tomflow.plan.train import Label
from tomflow_core.records import Item
from tomflow_core.tables import read_records, read_table, write_table
from tomflow_stats.effects import holm
from tomflow_stats.tables import contrast, summarise, summarise_probes

_KEY = ["checkpoint", "benchmark", "metric"]
_LABELS = {"model": pl.String, "arm": pl.String, "stage": pl.String, "seed": pl.Int64}
_EFFECTS = {
    **dict.fromkeys(["benchmark", "condition", "baseline"], pl.String),
    **dict.fromkeys(["effect", "ci_low", "ci_high", "p_value", "p_adjusted"], pl.Float64),
    **dict.fromkeys(["n_items", "n_clusters", "n_seeds"], pl.Int64),
    **dict.fromkeys(["metric", "model", "arm", "stage"], pl.String),
    "same_source": pl.Boolean,
}


def estimates(task: Task) -> None:
    spec = task.spec(EstimatesSpec)
    confidence = spec.stats.confidence
    labels = pl.DataFrame(
        [{"checkpoint": label.name, **label.model_dump()} for label in spec.checkpoints],
        schema={"checkpoint": pl.String, **_LABELS},
    )
    folders = task.inputs("verdicts")
    order = {benchmark.name: number for number, benchmark in enumerate(spec.benchmarks)}
    verdicts = {
        name: read_table(folders[name] / "verdicts.parquet")
        .with_columns(checkpoint=pl.lit(name))
        .sort(pl.col("benchmark").replace_strict(order), maintain_order=True)
        for name in labels["checkpoint"]
    }
    everything = pl.concat(verdicts.values())
    tagged = everything.join(_tags(task, spec), on=["benchmark", "item_id"], maintain_order="left_right")
    outcomes = [
        read_table(folder / "outcomes.parquet").with_columns(checkpoint=pl.lit(name))
        for name, folder in task.inputs("probes").items()
    ]
    tables = {
        "scores": summarise(everything, _KEY, confidence).join(labels, on="checkpoint", maintain_order="left"),
        "breakdowns": summarise(tagged, [*_KEY, "tag", "level"], confidence),
        "effects": _effects(spec, verdicts),
        "probes": summarise_probes(outcomes, confidence),
    }
    for name, table in tables.items():
        write_table(task.out / f"{name}.parquet", table)


def _tags(task: Task, spec: EstimatesSpec) -> pl.DataFrame:
    rows = [
        (benchmark.name, item.item_id, tag, item.tags[tag])
        for benchmark in spec.benchmarks
        for item in read_records(task.inputs("items")[benchmark.name] / "items.parquet", Item)
        for tag in benchmark.breakdowns
    ]
    return pl.DataFrame(rows, schema=dict.fromkeys(["benchmark", "item_id", "tag", "level"], pl.String), orient="row")


def _effects(spec: EstimatesSpec, verdicts: dict[str, pl.DataFrame]) -> pl.DataFrame:
    seeds: dict[str, list[pl.DataFrame]] = {}
    for label in spec.checkpoints:
        seeds.setdefault(label.condition, []).append(verdicts[label.name].with_columns(seed=pl.lit(label.seed or 0)))
    tests = {
        condition: pl.concat(tables).partition_by("benchmark", "metric", as_dict=True)
        for condition, tables in seeds.items()
    }
    sources = {benchmark.name: benchmark.source for benchmark in spec.benchmarks}
    rows = [
        {"benchmark": benchmark, "metric": metric, "condition": label.condition, "baseline": baseline}
        | asdict(contrast(scores, tests[baseline][benchmark, metric], spec.stats.confidence))
        | label.model_dump(exclude={"seed"})
        | {"same_source": spec.arm_sources[str(label.arm)] == sources[benchmark]}
        for label, baseline in _contrasts(spec.checkpoints)
        for (benchmark, metric), scores in tests[label.condition].items()
    ]
    adjusted = holm([row["p_value"] for row in rows])
    return pl.DataFrame([row | {"p_adjusted": p} for row, p in zip(rows, adjusted, strict=True)], schema=_EFFECTS)


def _contrasts(checkpoints: list[Label]) -> Iterator[tuple[Label, str]]:
    """Each trained condition against the untrained model, and DPO also against the SFT that it continued."""
    for label in {label.condition: label for label in checkpoints}.values():
        if label.parent:
            for baseline in dict.fromkeys([Label(model=label.model).condition, label.parent.condition]):
                yield label, baseline
