"""Reading a study's verdicts a few conditions at a time, since a large one has too many to hold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from tomflow.runtime.labels import Label
from tomflow.runtime.task import Task
from tomflow.steps.grade.exams import verdicts_of
from tomflow.steps.grade.plan import VERDICTS
from tomflow.steps.grade.specs import VerdictsSpec
from tomflow.steps.stats.gathering import without_texts

_BATCH = 200_000
"""Conditions are taken together until they have so many verdicts."""


def batches(task: Task, checkpoints: Sequence[Label]) -> Iterator[pl.DataFrame]:
    conditions = {label.name: label.condition for label in checkpoints}
    jobs, waiting = defaultdict(list), list[pl.DataFrame]()
    for job in task.sources(VERDICTS.kind).values():
        jobs[conditions[job.spec(VerdictsSpec).checkpoint]].append(job)
    for number, own in enumerate(jobs.values(), 1):
        waiting += [without_texts(table, name) for name, table in map(verdicts_of, own)]
        if sum(map(len, waiting)) >= _BATCH or number == len(jobs):
            yield pl.concat(waiting)
            waiting.clear()
