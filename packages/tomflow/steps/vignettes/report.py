"""What the report says of the writers."""

import polars as pl

from tomflow.runtime.task import Task
from tomflow.study.schema import Study
from tomflow_report.content import Content, Notes, Section, Tables, how_many
from tomflow_report.names import Names


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    if not len(rows := tables["generators"].drop_nulls("p_value")):
        return Notes()
    better = (pl.col("p_adjusted") < study.stats.alpha) & (pl.col("advantage") > 0)
    return Notes(
        [f"In {how_many(rows, better)} cases, a model does clearly better on stories that its own family wrote."]
    )


def section(task: Task, content: Content) -> Section | None:
    return Section(__file__, "Writers", "writers") if len(content.tables["drafts"]) else None
