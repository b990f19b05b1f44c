"""Making every feature's tables."""

from collections import defaultdict

import polars as pl

from tomflow.runtime.features import modules
from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items
from tomflow.steps.grade.calibrate import agreement_in
from tomflow.steps.grade.plan import JUDGMENTS
from tomflow.steps.grade.specs import Examining, JudgmentsFacts
from tomflow.steps.stats.batches import batches
from tomflow.steps.stats.gathering import gather
from tomflow.steps.stats.plan import EstimatesSpec
from tomflow.steps.stats.trust import Control
from tomflow_core.tables import write_table


def estimates(task: Task) -> None:
    items = {name: read_items(folder) for name, folder in task.inputs("tests").items()}
    spec = task.spec(EstimatesSpec)
    evidence = gather(spec, batches(task, spec.checkpoints), items, agreement_in(task), _controls(task))
    for feature in modules("tables"):
        made = feature.tables(task, evidence)
        for table in feature.TABLES:
            rows = made.pop(table.name, pl.DataFrame(schema=table.schema))
            assert rows.schema == pl.Schema(table.schema), f"{table.name} has other columns than it declares"
            write_table(task.out / f"{table.name}.parquet", rows)
        assert not made, f"{feature.__name__} does not declare {', '.join(made)}"


def _controls(task: Task) -> dict[str, list[Control]]:
    """By benchmark, how each of its judges did on reference answers."""
    found = defaultdict[str, list[Control]](list)
    for job in task.sources(JUDGMENTS.kind).values():
        if control := job.facts(JudgmentsFacts).control:
            for benchmark in job.spec(Examining).exams:
                found[benchmark].append(control)
    return found
