"""Making every feature's tables."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from tomflow.runtime.features import modules
from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items
from tomflow.steps.grade.calibrate import agreement_in
from tomflow.steps.grade.exams import verdicts_of
from tomflow.steps.grade.plan import JUDGMENTS, VERDICTS
from tomflow.steps.grade.specs import Examining, JudgmentsFacts, VerdictsSpec
from tomflow.steps.stats.gathering import gather, without_texts
from tomflow.steps.stats.plan import EstimatesSpec
from tomflow.steps.stats.trust import Control
from tomflow_core.tables import write_table

_BATCH = 200_000
"""Conditions are taken together until they have so many verdicts."""


def estimates(task: Task) -> None:
    items = {name: read_items(folder) for name, folder in task.inputs("tests").items()}
    evidence = gather(task.spec(EstimatesSpec), _batches(task), items, agreement_in(task), _controls(task))
    for feature in modules("tables"):
        made = feature.tables(task, evidence)
        for table in feature.TABLES:
            rows = made.pop(table.name, pl.DataFrame(schema=table.schema))
            assert rows.schema == pl.Schema(table.schema), f"{table.name} has other columns than it declares"
            write_table(task.out / f"{table.name}.parquet", rows)
        assert not made, f"{feature.__name__} does not declare {', '.join(made)}"


def _batches(task: Task) -> Iterator[pl.DataFrame]:
    conditions = {label.name: label.condition for label in task.spec(EstimatesSpec).checkpoints}
    jobs, waiting = defaultdict(list), list[pl.DataFrame]()
    for job in task.sources(VERDICTS.kind).values():
        jobs[conditions[job.spec(VerdictsSpec).checkpoint]].append(job)
    for number, own in enumerate(jobs.values(), 1):
        waiting += [without_texts(table, name) for name, table in map(verdicts_of, own)]
        if sum(map(len, waiting)) >= _BATCH or number == len(jobs):
            yield pl.concat(waiting)
            waiting.clear()


def _controls(task: Task) -> dict[str, list[Control]]:
    """By benchmark, how each of its judges did on reference answers."""
    found = defaultdict[str, list[Control]](list)
    for job in task.sources(JUDGMENTS.kind).values():
        if control := job.facts(JudgmentsFacts).control:
            for benchmark in job.spec(Examining).exams:
                found[benchmark].append(control)
    return found
