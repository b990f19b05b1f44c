"""The cells of tables, each a function of its row."""

from collections.abc import Callable
from typing import Any

from tomflow_report.wording import estimate, metric_name, number, p_value

Row = dict[str, Any]
Cell = Callable[[Row], object]
Layout = tuple[dict[str, Cell], dict[str, Cell]]
"""The columns of text and those of numbers, by heading."""


def plain(name: str) -> Cell:
    return lambda row: row[name]


def with_interval(name: str, prefix: str = "", *, signed: bool = True) -> Cell:
    return lambda row: (
        None
        if row[name] is None
        else estimate(row[name], row[f"{prefix}ci_low"], row[f"{prefix}ci_high"], signed=signed)
    )


def rounded(name: str, *, signed: bool = False) -> Cell:
    return lambda row: None if row[name] is None else number(row[name], signed=signed)


def p_of(name: str) -> Cell:
    return lambda row: "withheld" if row.get("withheld") else None if row[name] is None else p_value(row[name])


def named_test(row: Row) -> str:
    name: str = (
        row["benchmark"] + (f" minus {row['minus']}" if row.get("minus") else "") + "†" * bool(row.get("same_source"))
    )
    return f"{name} ({metric_name(row['metric'])})" if row.get("metric") else name
