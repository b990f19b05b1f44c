"""What each look-up expected, and what it found in the other tables."""

from collections.abc import Callable, Mapping, Sequence
from math import isnan
from typing import Any

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.stats.evidence import Evidence
from tomflow.steps.validation.plan import TABLE
from tomflow.study.validation import Check, LookUp, Value
from tomflow_core.tables import read_table
from tomflow_report.cells import Row, plain
from tomflow_stats.comparison import columns

NO_ROW, EMPTY, WITHHELD, DISAGREE = "(no row)", "(empty)", "(withheld)", "(rows disagree)"
"""What is `found` where the table gives no answer."""
_MOST_LISTED = 4

SCHEMA = (
    columns(pl.String, "check expected found")
    | columns(pl.Boolean, "holds")
    | columns(pl.String, "planted measured")
    | columns(pl.Float64, "value")
    | columns(pl.String, "table row column")
    | columns(pl.Int64, "n_rows")
)


def place_of(row: Row) -> str:
    return f"{row['column']} in {row['table']}" + (f" ({row['row']})" if row["row"] else "")


TABLES = (
    Table(
        TABLE,
        SCHEMA,
        {
            "Check": plain("check"),
            "Read from": place_of,
            "Expected": plain("expected"),
            "Measured": lambda row: row["measured"] or row["found"],
            "Found": lambda row: "yes" if row["holds"] else "NO",
        },
        {},
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    """This feature is the last, so every other table has been written."""
    return {TABLE: validation(evidence.spec.validation, lambda name: read_table(task.out / f"{name}.parquet"))}


def validation(checks: Mapping[str, Check], table_named: Callable[[str], pl.DataFrame]) -> pl.DataFrame:
    rows = [
        {"check": name, "planted": check.planted} | _looked_up(look_up, table_named(look_up.table))
        for name, check in checks.items()
        for look_up in check.expect
    ]
    return pl.DataFrame(rows, schema=SCHEMA)


def _looked_up(look_up: LookUp, table: pl.DataFrame) -> Row:
    """`found` repeats `expected` if the look-up holds, and never otherwise."""
    rows = [row for row in table.to_dicts() if all(row[column] in values for column, values in look_up.row.items())]
    cells = [_defined(row[look_up.column]) for row in rows]
    met = {_meets(look_up, cell) for cell in cells if cell is not None}
    expected, otherwise = _expected(look_up), None
    if not rows:
        otherwise = NO_ROW
    elif look_up.column != "withheld" and any(row.get("withheld") for row in rows):
        otherwise, cells = WITHHELD, []
    elif None in cells:
        otherwise = EMPTY
    elif len(met) > 1:
        otherwise = DISAGREE
    elif met == {False}:
        otherwise = f"not {expected}" if look_up.is_bounded else _either(cells, " and ")
    is_number = len(set(cells)) == 1 and type(cells[0]) in (int, float)
    return {
        "expected": expected,
        "found": expected if otherwise is None else f"not {expected}" if otherwise == expected else otherwise,
        "holds": otherwise is None,
        "measured": _measured(cells),
        "value": float(cells[0]) if is_number else None,
        "table": look_up.table,
        "row": ", ".join(f"{column}: {_either(values)}" for column, values in look_up.row.items()) or None,
        "column": look_up.column,
        "n_rows": len(rows),
    }


def _defined(cell: Any) -> Any:
    return None if isinstance(cell, float) and isnan(cell) else cell


def _meets(look_up: LookUp, cell: Any) -> bool:
    if look_up.is_:
        return cell in look_up.is_
    if look_up.is_not:
        return cell not in look_up.is_not
    return (look_up.above is None or cell > look_up.above) and (look_up.below is None or cell < look_up.below)


def _expected(look_up: LookUp) -> str:
    if look_up.is_:
        return _either(look_up.is_)
    if look_up.is_not:
        return "not " + _either(look_up.is_not, " and not ")
    above, below = _spelt(look_up.above), _spelt(look_up.below)
    if look_up.above is None:
        return f"below {below}"
    return f"above {above}" if look_up.below is None else f"between {above} and {below}"


def _measured(cells: Sequence[Any]) -> str | None:
    """Rounded for a reader. Of many numbers it gives the range."""
    if not (known := [cell for cell in cells if cell is not None]):
        return None
    texts = {cell: f"{cell:z.4g}" if isinstance(cell, float) else _spelt(cell) for cell in cells}
    if len(texts) > _MOST_LISTED and not isinstance(known[0], str):
        return f"{texts[min(known)]} to {texts[max(known)]}" + f", {EMPTY}" * (None in cells)
    return ", ".join(dict.fromkeys(texts.values()))


def _either(values: Sequence[Value | None], joint: str = " or ") -> str:
    return joint.join(dict.fromkeys(map(_spelt, values)))


def _spelt(value: Value | None) -> str:
    """As in the CSV files, but a whole number has no decimals."""
    if value is None:
        return EMPTY
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)
