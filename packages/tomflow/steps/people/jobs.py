"""The participants' scores. They stay private, and only their gains reach the report."""

from pathlib import Path

from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import require_unchanged
from tomflow.steps.data.plan import file_checksums
from tomflow.steps.people.plan import PeopleFacts, PeopleSpec
from tomflow_core.tables import write_table
from tomflow_data.participants import read_participants


def people(task: Task) -> None:
    spec = task.spec(PeopleSpec)
    (name,) = spec.checksums
    scores, dropped = read_participants(Path(name).expanduser(), spec.tests, spec.max_scores, spec.times)
    require_unchanged(name, file_checksums([name]), spec.checksums)
    write_table(task.out / "people.parquet", scores)
    task.note(PeopleFacts(rows=len(scores), participants=scores["participant"].n_unique()))
    task.dropped.update(dropped)
