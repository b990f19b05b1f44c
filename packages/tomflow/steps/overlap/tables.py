"""What each search found."""

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.overlap.plan import OVERLAP
from tomflow.steps.stats.evidence import Evidence
from tomflow_report.cells import plain
from tomflow_stats.comparison import columns

SCHEMA = (
    columns(pl.String, "arm kind against") | columns(pl.Int64, "n_stories n_copied") | columns(pl.Float64, "closest")
)
TABLES = (
    Table(
        "overlap",
        SCHEMA,
        {"Arm": plain("arm"), "Searched for": lambda row: f"the {row['kind']} {row['against']}"},
        {
            "Stories": plain("n_stories"),
            "Copied": plain("n_copied"),
            "Closest match": lambda row: f"{row['closest']:.2f}",
        },
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    found = task.tables(OVERLAP.kind, "overlap")
    return {"overlap": found["study"]} if found else {}
