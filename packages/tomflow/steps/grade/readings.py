"""A model's reading of the replies in which the rules found no choice."""

from collections.abc import Iterable
from pathlib import Path

from tomflow.runtime.task import Task
from tomflow.steps.grade.exams import answers_to, exams_of
from tomflow.steps.grade.specs import ReadingsFacts, ReadingsSpec
from tomflow.steps.infer.engines import open_engine
from tomflow_benchmarks.unread import left_unread, name_of
from tomflow_core.errors import TomflowError
from tomflow_core.records import Record
from tomflow_core.tables import read_records, write_records
from tomflow_grade.model_reader import ModelReader

_LEAST_RIGHT = 0.9


class Choice(Record):
    reply_id: str
    chosen: int | None
    """Among the options as they were shown."""


def readings(task: Task) -> None:
    spec = task.spec(ReadingsSpec)
    exams = exams_of(task.graph, task.job)
    answers = [pair for _, job in sorted(task.sources("replies").items()) for pair in answers_to(exams, job)]
    rows, control = [], dict[str, float]()
    with open_engine(task, spec) as engine:
        for language, names in spec.by_language(exam.name for exam in exams):
            left = (left_unread(exam, answer) for exam, answer in answers if exam.name in names)
            unread = list(dict.fromkeys(filter(None, left)))
            reader = ModelReader(engine, written=task.job.hosted, language=language)
            control |= {name: min(share, control.get(name, 1)) for name, share in reader.control(unread).items()}
            if min(control.values(), default=1) < _LEAST_RIGHT:
                raise TomflowError(
                    f"grading.reader fails its control. Of made-up replies, it reads {control['choosing']:.0%} of "
                    f"those that choose an option rightly, and finds no choice in {control['undecided']:.0%} of those "
                    f"that make none. Both must be {_LEAST_RIGHT:.0%}. Name a stronger model, or remove grading.reader."
                )
            chosen = zip(unread, reader.read(unread), strict=True)
            rows += [Choice(reply_id=name_of(each), chosen=index) for each, index in chosen]
    write_records(task.out / "readings.parquet", Choice, rows)
    task.note(ReadingsFacts(unread=len(rows), read=sum(row.chosen is not None for row in rows), control=control))


def choices_in(folders: Iterable[Path]) -> dict[str, int]:
    rows = (row for folder in folders for row in read_records(folder / "readings.parquet", Choice))
    return {row.reply_id: row.chosen for row in rows if row.chosen is not None}
