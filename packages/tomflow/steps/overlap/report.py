"""What the report says of the searches."""

import polars as pl

from tomflow.runtime.task import Task
from tomflow.study.schema import Study
from tomflow_report.content import Content, Notes, Section, Tables
from tomflow_report.names import Names


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    cautions = [
        f"The training data of {names.arm(row['arm'])} holds {row['n_copied']} of the {row['n_stories']} stories of "
        f"the {row['kind']} {(names.arm if row['kind'] == 'arm' else names.benchmark)(row['against'])}, which the "
        "study allows."
        for row in tables["overlap"].filter(pl.col("n_copied") > 0).to_dicts()
    ]
    return Notes(cautions=cautions)


def section(task: Task, content: Content) -> Section | None:
    searched = any(job.stage != "data" for job in task.sources("tests").values())
    return Section(__file__, after="training", values={"searched": searched})
