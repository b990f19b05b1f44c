"""The report page, its figures and tables as files, and the metrics for DVC."""

import json

import polars as pl

from tomflow import layout
from tomflow.analysis import published
from tomflow.analysis.references import headline, references
from tomflow.jobs import provenance
from tomflow.jobs.exams import read_items
from tomflow.jobs.overlap import OVERLAP
from tomflow.jobs.task import Task
from tomflow.plan.report import PageSpec
from tomflow_benchmarks.locating import rules_of
from tomflow_core.spreadsheets import write_csv
from tomflow_core.store import read_manifest
from tomflow_core.tables import read_table
from tomflow_report.content import Content, Publication
from tomflow_report.gallery import draw_all
from tomflow_report.latex import as_latex
from tomflow_report.page import render_page
from tomflow_report.runs import without_withheld
from tomflow_report.tables import shown
from tomflow_report.verdicts import with_statements


def page(task: Task) -> None:
    content = _content(task, task.spec(PageSpec))
    for name, table in content.tables.items():
        write_csv(task.out / f"{name}.csv", table)
        (task.out / f"{name}.tex").write_text(as_latex(name, shown(name, table), content.level), encoding="utf-8")
    metrics = _metrics(without_withheld(content.tables["scores"]))
    (task.out / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
    drawings, folder = draw_all(content), task.out / layout.FIGURES.name
    folder.mkdir()
    for name, drawing in drawings.items():
        (folder / f"{name}.svg").write_bytes(drawing.svg)
        (folder / f"{name}.pdf").write_bytes(drawing.pdf)
    (task.out / "index.html").write_text(render_page(content, drawings), encoding="utf-8")


def _content(task: Task, spec: PageSpec) -> Content:
    entries, (runs, training) = spec.study.benchmarks, provenance.training_runs(task)
    tables = {path.stem: read_table(path) for path in sorted(task.input("estimates").glob("*.parquet"))}
    measured = {name: tables["scores"].filter(benchmark=name) for name in entries}
    gates = [read_table(folder / "overlap.parquet") for folder in task.inputs("overlap").values()]
    tables |= {
        "official": _official(task),
        "training": training,
        "drafts": provenance.drafts(task),
        "overlap": pl.concat([pl.DataFrame(schema=OVERLAP), *gates]),
    }
    tables["references"] = pl.concat(
        references(name, entry, read_items(task.inputs("items")[name]), measured[name])
        for name, entry in entries.items()
    )
    tables["claims"] = with_statements(tables)
    publication = None
    if beside := spec.study.stats.published:
        tests = {ours: published.TESTS[theirs] for theirs, ours in beside.tests.items()}
        publication = Publication(published.SOURCE, tests, spec.deviations)
    judges = map(read_manifest, task.inputs("judgments").values())
    public = [job for job in task.plan.inputs(task.job, "verdicts").values() if not job.private]
    return Content(
        name=spec.study.name,
        fingerprint=task.job.fingerprint,
        settings=spec.study.hashed(added=True),
        tables=tables,
        models={name: read_manifest(folder).facts["resolved"] for name, folder in task.inputs("models").items()},
        hosted=provenance.hosted_uses(task),
        controls={each.settings["judge"]: each.facts["control"] for each in judges if each.facts.get("control")},
        data=provenance.data_uses(task, spec),
        training=runs,
        headlines={
            name: headline(rules_of(entry.source, entry.protocol), measured[name]) for name, entry in entries.items()
        },
        stand_ins=spec.stand_ins,
        publication=publication,
        computing=provenance.computing(task),
        maps=_by_checkpoint(task, "probes", "map.parquet"),
        scenes=_by_checkpoint(task, "scenes", "scenes.parquet"),
        verdicts=((job.settings["checkpoint"], read_table(job.directory / "verdicts.parquet")) for job in public),
    )


def _by_checkpoint(task: Task, role: str, file: str) -> dict[str, pl.DataFrame]:
    return {name: read_table(folder / file) for name, folder in task.inputs(role).items()}


def _metrics(scores: pl.DataFrame) -> dict[str, object]:
    nested: dict[str, dict[str, dict[str, float | None]]] = {}
    for checkpoint, benchmark, metric, value in scores.select("checkpoint", "benchmark", "metric", "value").iter_rows():
        nested.setdefault(checkpoint, {}).setdefault(benchmark, {})[metric] = value
    return {"format": 1, **nested}


def _official(task: Task) -> pl.DataFrame:
    """A count of each kind of error is a row of its own."""
    rows = []
    for manifest in map(read_manifest, task.inputs("verdicts").values()):
        for benchmark, report in manifest.facts["official"].items():
            for key, value in report.items():
                values = {f"{key}:{kind}": n for kind, n in value.items()} if isinstance(value, dict) else {key: value}
                rows += [
                    (manifest.settings["checkpoint"], benchmark, k, v)
                    for k, v in values.items()
                    if not isinstance(v, str)
                ]
    schema = {**dict.fromkeys(["checkpoint", "benchmark", "key"], pl.String), "value": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row")
