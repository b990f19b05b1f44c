"""People's scores on a study's tests, before and after a training."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from tomflow_core.errors import TomflowError, suggest
from tomflow_data.table_columns import (
    read_columns,
    refuse,
    require_filled,
    require_one_spelling,
    with_numbers,
    without_points,
)
from tomflow_data.table_files.blocks import column_name

COLUMNS = ("participant", "group", "time", "benchmark", "item_id", "score")
_WORDS = {"pre": 0, "pretest": 0, "before": 0, "baseline": 0, "post": 1, "posttest": 1, "after": 1}


def read_participants(
    path: Path, tests: Mapping[str, str], max_scores: Mapping[str, float], times: Sequence[str] | None
) -> tuple[pl.DataFrame, dict[str, int]]:
    """`participant`, `group`, `after`, `benchmark`, `item_id` and a `score` from 0 to 1, and what was left out.

    `tests` gives the study's benchmark for each name that the file may use.
    """
    table = without_points(read_columns(path, COLUMNS), "participant", "item_id")
    require_filled(path, table, COLUMNS[:-1])
    require_one_spelling(path, table, ["participant", "item_id"])
    known = {column_name(theirs): ours for theirs, ours in tests.items()}
    for name in table["benchmark"].unique(maintain_order=True):
        if column_name(name) not in known:
            raise TomflowError(f"{path}: {name} is not one of the study's benchmarks. {suggest(name, tests)}")
        if known[column_name(name)] not in max_scores:
            raise TomflowError(f"params.yaml: stats.people.max_score has no entry for {known[column_name(name)]}.")
    order = _order(path, table["time"].unique(maintain_order=True).to_list(), times)
    groups = {column_name(name): name for name in reversed(table["group"].unique(maintain_order=True).to_list())}
    table = with_numbers(path, table, "score").with_columns(
        pl.col("benchmark").replace_strict({name: known[column_name(name)] for name in set(table["benchmark"])}),
        pl.col("group").replace_strict({name: groups[column_name(name)] for name in set(table["group"])}),
        after=pl.col("time").replace_strict(order, default=None, return_dtype=pl.Boolean),
    )
    table = table.with_columns(most=pl.col("benchmark").replace_strict(dict(max_scores), return_dtype=pl.Float64))
    outside = ~pl.col("score").is_between(0, pl.col("most"))
    refuse(path, table, outside, "the score is {score}, and must be from 0 to {most}. Leave a missing one empty.")
    timed = table.drop_nulls("after")
    moved = pl.col("group") != pl.col("group").first().over("participant")
    refuse(path, timed, moved, "participant {participant} is in another group above. Give each person one id.")
    twice = ~pl.struct("participant", "after", "benchmark", "item_id").is_first_distinct()
    refuse(path, timed, twice, "participant {participant} has a second score for item {item_id} at this time.")
    kept = timed.drop_nulls("score").with_columns(pl.col("score") / pl.col("most"))
    dropped = {"the time is neither of the two": len(table) - len(timed), "the score is empty": len(timed) - len(kept)}
    return kept.select("participant", "group", "after", "benchmark", "item_id", "score"), dropped


def _order(path: Path, found: Sequence[str], times: Sequence[str] | None) -> dict[str, bool]:
    """Whether each spelling of the two times is the later one."""
    if times:
        ranks = {name: rank for name in found for rank, time in enumerate(times) if _plain(name) == _plain(time)}
    else:
        numbers = {name: re.fullmatch(r"(?:t|time|wave|session)?(-?\d{1,3})", _plain(name)) for name in found}
        ranks = {name: int(number[1]) for name, number in numbers.items() if number}
        if len(ranks) < len(found):
            ranks = {name: _WORDS[_plain(name)] for name in found if _plain(name) in _WORDS}
    if len(set(ranks.values())) != 2 or (not times and len(ranks) < len(found)):
        raise TomflowError(
            f"{path} has the times {', '.join(found[:10])}. Name the one before and the one after training in "
            "stats.people.times."
        )
    return {name: rank == max(ranks.values()) for name, rank in ranks.items()}


def _plain(time: str) -> str:
    """A sign or a date keeps its hyphens."""
    return re.sub(r"[.,]0+$|(?<=[a-z])[\s_-]+", "", time.casefold())
