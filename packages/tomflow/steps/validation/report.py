"""What the report says of the planted truths. One that was not found is the first of its cautions."""

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.validation.plan import TABLE
from tomflow.steps.validation.tables import place_of
from tomflow.study.schema import Study
from tomflow_report.cells import Row
from tomflow_report.content import Content, Notes, Section, Tables, split
from tomflow_report.formatting import listed
from tomflow_report.names import Names


def _checks(table: pl.DataFrame) -> tuple[dict[str, pl.DataFrame], dict[str, pl.DataFrame]]:
    """The look-ups of the truths that were missed, and of those that were found."""
    checks = split(table, "check")
    missed = {name: rows for name, rows in checks.items() if not rows["holds"].all()}
    return missed, {name: rows for name, rows in checks.items() if name not in missed}


def _tally(missed: int, found: int) -> str:
    if missed + found == 1:
        return f"The one planted truth was {'NOT ' * missed}found"
    if not missed:
        return f"{'Both' if found == 2 else f'All {found}'} planted truths were found"
    return f"{missed} of the {missed + found} planted truths {'was' if missed == 1 else 'were'} NOT found"


def _missed(row: Row) -> str:
    seen = f"is {row['measured']}" if row["measured"] else f"cannot be read {row['found']}"
    return f"Not found ({row['check']}): {place_of(row)} should be {row['expected']}, and {seen}."


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    missed, found = _checks(tables[TABLE])
    tally = _tally(len(missed), len(found))
    if not missed:
        return Notes(leading=[f"{tally}."] * bool(found))
    details = [_missed(row) for row in tables[TABLE].filter(~pl.col("holds")).to_dicts()]
    warning = (
        "A planted truth was not found. Either a method missed what is there, or the training did not plant it. "
        "Until that is known, do not rely on that method here."
    )
    return Notes(leading=[f"{tally}: {listed(missed)}."], findings=details, foremost=[warning])


def section(task: Task, content: Content) -> Section | None:
    missed, found = _checks(content.tables[TABLE])
    if not (missed or found):
        return None
    values = {"checks": missed | found, "tally": _tally(len(missed), len(found))}
    return Section(__file__, "Validation", "validation", "findings", values)
