"""A table of per-item scores, as `tomflow compare` takes it."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from tomflow_core.errors import TomflowError
from tomflow_data.item_scores import FOR_EFFECTS, MARK, SCHEMA, notes_in, read_for_effects
from tomflow_data.table_columns import (
    read_columns,
    refuse,
    require_filled,
    require_one_spelling,
    with_numbers,
    without_points,
)
from tomflow_data.table_files.blocks import NoColumnsError
from tomflow_data.tabular import their_names

_REQUIRED = ("condition", "seed", "benchmark", "cluster", "item_id", "score")
_TRIALS = ("trial", "template", "sample")
"""These tell apart several scores for one item."""


def read_scores(path: Path, columns: Mapping[str, str]) -> pl.DataFrame:
    """The required columns, with `metric` and `domain` if it has them. `columns` gives the file's own names.

    A study's table, or a part of one, keeps those of `FOR_EFFECTS` too, and loses the rows that have no effects.
    """
    if notes_in(path) and not columns:
        return read_for_effects(path)
    optional = ("metric", "domain", *_TRIALS)
    try:
        theirs = their_names(path, columns, (*_REQUIRED, *optional))
        table = read_columns(path, _REQUIRED, (*optional, *FOR_EFFECTS), theirs)
    except NoColumnsError as error:
        raise TomflowError(f"{error} Give its own names with --column, as in --column score=correct.") from None
    table = _of_a_study(path, table) if MARK in table.columns else table.drop(FOR_EFFECTS, strict=False)
    labels = [name for name in ("condition", "benchmark", "metric") if name in table.columns]
    require_filled(path, table, [*labels, "cluster", "item_id"])
    require_one_spelling(path, table, [*labels, *{"domain"} & set(table.columns)])
    table = without_points(with_numbers(path, table, "score"), "seed", "cluster", "item_id")
    trials = [name for name in _TRIALS if name in table.columns]
    if _repeats(table, [*labels, "seed", "item_id", *trials]).any():
        # The ids may start anew with each story.
        message = (
            "{condition} has a second score for item {item_id} of {benchmark} with this seed. Remove it, or tell the "
            "two apart in a column trial to have them averaged."
        )
        refuse(path, table, pl.lit(_repeats(table, [*labels, "seed", "cluster", "item_id", *trials])), message)
        table = table.with_columns(item_id=pl.concat_str("cluster", "item_id", separator="\n"))
    _require_one(path, table, "cluster", ["benchmark", "item_id"], "item {item_id} of {benchmark}")
    if "domain" in table.columns:
        _require_one(path, table, "domain", ["benchmark"], "{benchmark}")
    return table.drop("row", *trials)


def _of_a_study(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    """As text, after a user has filtered it or saved it in another form."""
    if missing := [name for name in ("metric", *FOR_EFFECTS) if name not in table.columns]:
        raise TomflowError(
            f"{path} is from a study's items.parquet, but lacks its column {missing[0]}. Keep all the columns, or "
            f"remove {MARK} to have it compared as any other table is."
        )
    for name in (name for name in FOR_EFFECTS if SCHEMA[name] != pl.String):
        table = with_numbers(path, table, name)
        if SCHEMA[name] == pl.Boolean:
            refuse(path, table, pl.col(name).is_null(), f"{name} must be true or false.")
        table = table.with_columns(pl.col(name).cast(SCHEMA[name]))
    # R writes NA in an empty cell.
    table = table.with_columns(pl.col("seed", "^domain$", "average_task").replace("NA", ""))
    return table.filter(~pl.col("descriptive")).with_columns(pl.col("average_task").replace("", None))


def _codes(table: pl.DataFrame, names: list[str]) -> pl.Series:
    return table.select(names).hash_rows()


def _repeats(table: pl.DataFrame, names: list[str]) -> pl.Series:
    return ~_codes(table, names).is_first_distinct()


def _require_one(path: Path, table: pl.DataFrame, name: str, keys: list[str], what: str) -> None:
    other = _repeats(table, keys) & ~_repeats(table, [*keys, name])
    refuse(path, table, pl.lit(other), f'{what} is in the {name} "{{{name}}}", and in another one above.')
