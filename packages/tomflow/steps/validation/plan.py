"""No job is planned here. A look-up that could never find anything is refused before anything is trained."""

from collections.abc import Iterator, Mapping

import polars as pl

from tomflow.runtime.features import Step, Table, all_tables
from tomflow.runtime.graph import Plan
from tomflow.runtime.planner import Planner
from tomflow.steps.stats.plan import labels_of
from tomflow.study.schema import Study
from tomflow.study.validation import LookUp, Value
from tomflow_core.errors import TomflowError, suggest

STEPS: tuple[Step, ...] = ()
TABLE = "validation"


def _look_ups(study: Study) -> Iterator[tuple[str, LookUp]]:
    for name, check in study.validation.items():
        yield from ((f"validation.{name}.expect.{n}", look_up) for n, look_up in enumerate(check.expect))


def _unknown_names(plan: Plan) -> Iterator[str]:
    """Only a warning, since a table may have rows for more than the study names."""
    study, labels = plan.study, labels_of(plan)
    conditions = {label.condition for label in labels}
    known = {
        "claim": set(study.stats.claims),
        "benchmark": set(study.benchmarks),
        "arm": set(study.training.arms if study.training else ()),
        "model": set(study.models),
        "task": set(study.probing.tasks if study.probing else ()),
        "checkpoint": {label.name for label in labels},
        "condition": conditions,
        "baseline": conditions,
    }
    for key, look_up in _look_ups(study):
        for column, values in look_up.row.items():
            for name in values:
                if column in known and name is not None and name not in known[column]:
                    yield (
                        f"{key}.row.{column} has {name}, which the study lacks. Without a row, the truth counts as "
                        f"not found. {suggest(str(name), known[column])}"
                    )


WARNINGS = (_unknown_names,)


def plan(planner: Planner) -> None:
    """The tables are slow to import, so only a study with look-ups pays for that."""
    for key, look_up in _look_ups(planner.study):
        tables = {name: table for name, table in all_tables().items() if name != TABLE}
        if reason := next(_objections(look_up, tables), None):
            raise TomflowError(f"params.yaml: {key}.{reason}")


def _objections(look_up: LookUp, tables: Mapping[str, Table]) -> Iterator[str]:
    if not (table := tables.get(look_up.table)):
        yield f"table is {look_up.table}, which is no table that can be looked up. {suggest(look_up.table, tables)}"
        return
    for key, column in [*(("row", column) for column in look_up.row), ("column", look_up.column)]:
        if column not in table.schema:
            yield f"{key} has {column}, which is no column of {table.name}. {suggest(column, table.schema)}"
            return
    if look_up.is_bounded and (kind := _kind_of_column(table, look_up.column)) != _NUMBERS:
        yield f"column is {look_up.column}, which holds {kind}. `above` and `below` are for numbers."
    given = {f"row.{column}": (column, values) for column, values in look_up.row.items()}
    expected = {"is": (look_up.column, look_up.is_), "is_not": (look_up.column, look_up.is_not)}
    for key, (column, values) in [*given.items(), *expected.items()]:
        kind, words = _kind_of_column(table, column), table.words.get(column)
        for value in (value for value in values or () if value is not None):
            if _kind_of(value) != kind:
                advice = " Put it in quotes." * (kind == _TEXT)
                yield f"{key} has {value!r}, but the column {column} of {table.name} holds {kind}.{advice}"
            elif words and value not in words:
                yield f"{key} has {value}, which the column {column} never holds. {suggest(str(value), words)}"
    is_truth = _kind_of_column(table, look_up.column) == _TRUTH
    possible: set[Value] = {True, False} if is_truth else set(table.words.get(look_up.column, ()))
    for key, listed, outcome in (("is", look_up.is_, "fail"), ("is_not", look_up.is_not, "hold")):
        if possible and possible <= set(listed or ()):
            yield f"{key} lists all that the column {look_up.column} can hold, so the check could not {outcome}."


_TEXT, _NUMBERS, _TRUTH = "text", "numbers", "true or false"


def _kind_of(value: Value) -> str:
    return _TRUTH if isinstance(value, bool) else _TEXT if isinstance(value, str) else _NUMBERS


def _kind_of_column(table: Table, column: str) -> str:
    kind = table.schema[column]
    return _TRUTH if kind == pl.Boolean else _NUMBERS if kind.is_numeric() else _TEXT
