"""What the report says of the searches."""

import polars as pl

from tomflow.runtime.task import Task
from tomflow.study.schema import Study
from tomflow_report.content import Content, Notes, Section, Tables


def notes(tables: Tables, study: Study) -> Notes:
    cautions = [
        f"The arm {row['arm']} holds {row['n_copied']} of the {row['n_stories']} stories of the {row['kind']} "
        f"{row['against']}, which the study allows."
        for row in tables["overlap"].filter(pl.col("n_copied") > 0).to_dicts()
    ]
    return Notes(cautions=cautions)


def section(task: Task, content: Content) -> Section | None:
    searched = any(job.stage != "data" for job in task.sources("tests").values())
    return Section(__file__, after="training", values={"searched": searched})
