"""The report page, the tables as CSV, and the metrics for DVC."""

import json
from pathlib import Path

import polars as pl

from tomflow import layout
from tomflow.jobs.task import Task
from tomflow.plan.report import PageSpec
from tomflow.site import JUDGE
from tomflow_core.records import Item
from tomflow_core.store import read_manifest
from tomflow_core.tables import read_records, read_table
from tomflow_report.content import Content, DataUse, TrainingRun
from tomflow_report.page import render_page


def page(task: Task) -> None:
    spec = task.spec(PageSpec)
    tables = {name: read_table(task.input("estimates") / f"{name}.parquet") for name in layout.TABLE_NAMES}
    for name, table in tables.items():
        table.write_csv(task.out / f"{name}.csv")
    (task.out / "metrics.json").write_text(json.dumps(_metrics(tables["scores"]), indent=2) + "\n")

    models = {name: read_manifest(folder).facts["resolved"] for name, folder in task.inputs("models").items()}
    controls = (read_manifest(folder).facts.get("control") for folder in task.inputs("judgments").values())
    content = Content(
        name=spec.study.name,
        fingerprint=task.job.fingerprint,
        confidence=spec.study.stats.confidence,
        settings=spec.study.hashed(),
        models=models,
        judge=models.get(JUDGE),
        judge_control=next(controls, None),
        data=_data(task, spec),
        training=[_training(name, folder) for name, folder in task.inputs("adapters").items()],
        items={name: read_records(folder / "items.parquet", Item) for name, folder in task.inputs("items").items()},
        verdicts={name: read_table(folder / "verdicts.parquet") for name, folder in task.inputs("verdicts").items()},
        **tables,
    )
    (task.out / "index.html").write_text(render_page(content), encoding="utf-8")


def _metrics(scores: pl.DataFrame) -> dict[str, object]:
    nested: dict[str, dict[str, dict[str, float | None]]] = {}
    for checkpoint, benchmark, metric, value in scores.select("checkpoint", "benchmark", "metric", "value").iter_rows():
        nested.setdefault(checkpoint, {}).setdefault(benchmark, {})[metric] = value
    return {"format": 1, **nested}


def _data(task: Task, spec: PageSpec) -> list[DataUse]:
    uses = []
    for role, purpose, key in (("examples", "training", "data"), ("items", "test", "source")):
        for name, folder in task.inputs(role).items():
            manifest = read_manifest(folder)
            source = spec.sources[manifest.settings[key]]
            rows, stories = manifest.facts["rows"], manifest.facts["stories"]
            uses.append(DataUse(name, purpose, source.credit, source.terms, rows, stories, manifest.dropped))
    return uses


def _training(checkpoint: str, folder: Path) -> TrainingRun:
    manifest = read_manifest(folder)
    given, trained, tokens = (manifest.facts[key] for key in ("given", "trained", "tokens"))
    return TrainingRun(checkpoint, manifest.kind, given, trained, tokens, read_table(folder / "curves.parquet"))
