"""The study's tables of estimates."""

import polars as pl

from tomflow.analysis.tables import tables, without_texts
from tomflow.jobs.calibrate import AGREEMENT
from tomflow.jobs.exams import read_items
from tomflow.jobs.task import Task
from tomflow.plan.stats import EstimatesSpec
from tomflow_core.store import read_manifest
from tomflow_core.tables import read_table, write_table
from tomflow_stats.tables import summarise_probes


def estimates(task: Task) -> None:
    spec = task.spec(EstimatesSpec)
    verdicts = pl.concat(
        without_texts(read_table(job.directory / "verdicts.parquet"), job.settings["checkpoint"])
        for job in task.plan.inputs(task.job, "verdicts").values()
    )
    agreements = [read_table(folder / "agreement.parquet") for folder in task.inputs("agreement").values()]
    found = tables(
        spec,
        verdicts,
        items={name: read_items(folder) for name, folder in task.inputs("items").items()},
        agreement=pl.concat([pl.DataFrame(schema=AGREEMENT), *agreements]),
        training={name: read_manifest(folder).facts for name, folder in task.inputs("adapters").items()},
        participants=read_table(task.input("people") / "people.parquet") if "people" in task.job.inputs else None,
    )
    outcomes = [
        read_table(folder / "outcomes.parquet").with_columns(checkpoint=pl.lit(name))
        for name, folder in task.inputs("probes").items()
    ]
    for name, table in (found | {"probes": summarise_probes(outcomes, spec.stats.confidence)}).items():
        write_table(task.out / f"{name}.parquet", table)
