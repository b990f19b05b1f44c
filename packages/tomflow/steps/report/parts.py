"""What the features add to the report. A feature's report.py has `notes`, `section` or both."""

from tomflow.runtime.features import modules
from tomflow.runtime.task import Task
from tomflow.study.design import stand_in_notes
from tomflow.study.schema import Study
from tomflow_report.content import Content, Notes, Section


def notes_of(content: Content, study: Study) -> list[Notes]:
    features = (feature for feature in modules("report") if hasattr(feature, "notes"))
    stand_ins = Notes(foremost=stand_in_notes(study, content.stand_ins))
    return [stand_ins, *(feature.notes(content.tables, study, content.names) for feature in features)]


def sections_of(task: Task, content: Content) -> list[Section]:
    return [each for one in modules("report") if hasattr(one, "section") and (each := one.section(task, content))]
