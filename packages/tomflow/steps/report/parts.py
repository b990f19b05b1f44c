"""What the features add to the report. A feature's report.py has `notes`, `section` or both."""

from tomflow.runtime.features import modules
from tomflow.runtime.task import Task
from tomflow.study.schema import Study
from tomflow_report.content import Content, Notes, Section, Tables


def notes_of(tables: Tables, study: Study) -> list[Notes]:
    return [feature.notes(tables, study) for feature in modules("report") if hasattr(feature, "notes")]


def sections_of(task: Task, content: Content) -> list[Section]:
    return [each for one in modules("report") if hasattr(one, "section") and (each := one.section(task, content))]
