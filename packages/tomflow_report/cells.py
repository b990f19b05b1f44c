"""The cells of tables, each a function of its row, and the columns that many tables have."""

from collections.abc import Callable
from typing import Any

from tomflow_report.formatting import estimate, metric_name, number, p_value

Row = dict[str, Any]
Cell = Callable[[Row], object]
Columns = dict[str, Cell]
"""By heading."""
Layout = tuple[Columns, Columns]
"""The columns of text and those of numbers."""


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


def significant(name: str, sign: str = "") -> Cell:
    return lambda row: None if row[name] is None else f"{row[name]:{sign}.3g}"


def effect_cell(row: Row) -> str:
    return estimate(row["effect"], row["ci_low"], row["ci_high"]) + "‡" * bool(row["withheld"])


PAIR = {"Condition": plain("condition"), "Against": plain("baseline"), "Test": named_test}
EFFECT: dict[str, Cell] = {"Effect": effect_cell}
ABILITY_AND_HABIT = {"Ability": with_interval("ability", "ability_"), "Habit": with_interval("habit", "habit_")}
TESTED = {"p": p_of("p_value"), "Holm p": p_of("p_adjusted")}
SIZES = {"Items": plain("n_items"), "Stories": plain("n_clusters")}
CHECKPOINT = {"Checkpoint": plain("checkpoint")}
