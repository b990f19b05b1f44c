"""What each model that was made from nothing was taught, and how far its loss fell."""

from collections.abc import Iterator

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.graph import Job
from tomflow.runtime.task import Task
from tomflow.steps.scratch.plan import SCRATCH
from tomflow.steps.stats.evidence import Evidence
from tomflow.study.scratch import Scratch
from tomflow_core.tables import read_table
from tomflow_report.cells import plain, rounded
from tomflow_stats.comparison import Row, columns

_ENDS = 20
"""Steps at either end of a lesson, over which its loss is averaged."""
SCHEMA = (
    columns(pl.String, "model")
    | columns(pl.Int64, "lesson")
    | columns(pl.String, "data questions")
    | columns(pl.Int64, "steps n_stories n_examples")
    | columns(pl.Float64, "first_loss last_loss")
)
TABLES = (
    Table(
        "lessons",
        SCHEMA,
        {"Model": plain("model"), "Lesson": plain("lesson"), "Data": plain("data"), "Questions": plain("questions")},
        {
            "Steps": plain("steps"),
            "Stories": plain("n_stories"),
            "Loss at the start": rounded("first_loss"),
            "Loss at the end": rounded("last_loss"),
        },
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    rows = [row for job in task.sources(SCRATCH.kind).values() for row in _rows(job)]
    return {"lessons": pl.DataFrame(rows, schema=SCHEMA)}


def _rows(job: Job) -> Iterator[Row]:
    curves, sizes = (read_table(job.directory / f"{name}.parquet") for name in ("curves", "lessons"))
    for lesson, size in zip(job.spec(Scratch).curriculum, sizes.to_dicts(), strict=True):
        losses = curves.filter(lesson=size["lesson"])["loss"]
        taught = {"model": job.name, "data": lesson.data, "questions": lesson.questions, "steps": lesson.steps}
        yield size | taught | {"first_loss": losses.head(_ENDS).mean(), "last_loss": losses.tail(_ENDS).mean()}
