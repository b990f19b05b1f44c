"""What moved in an effect: the ability, the habit, or both."""

from collections.abc import Sequence

import polars as pl

from tomflow.steps.stats.evidence import Comparison, Evidence
from tomflow.steps.stats.leanings import MOVED_HABIT, moved_habit
from tomflow_core.findings import Moved
from tomflow_stats.comparison import PARTS, Row, columns, parts_row
from tomflow_stats.effects import p_together
from tomflow_stats.parts import Parts, parts

MOVES = (
    PARTS | columns(pl.Float64, "p_moved p_moved_adjusted p_habit") | columns(pl.String, "moved habit_on") | MOVED_HABIT
)


def moves(evidence: Evidence, comparison: Comparison, tests: Sequence[tuple[str, str]], change: Parts) -> Row:
    """The columns of `MOVES` that need no correction. Of two tests, the habit is named on that where it moved most."""
    row = parts_row(change, evidence.stats.confidence) | {"p_moved": None, "p_habit": None}
    if any(evidence.withheld(*test) for test in tests):
        return row
    row["p_moved"] = p_together(change.decisive)
    if change.habit:
        own = [change] if len(tests) == 1 else [parts(*evidence.sides(comparison, *test)) for test in tests]
        shifts = {test: each.habit.value or 0.0 for test, each in zip(tests, own, strict=True) if each.habit}
        benchmark, metric = max(shifts, key=lambda test: abs(shifts[test]))
        after, before = (evidence.kept.leanings[benchmark, side] for side in comparison.names.values())
        named = moved_habit(after, before, metric, shifts[benchmark, metric])
        row |= {"p_habit": change.habit.p_value(), "habit_on": benchmark if named else None} | named
    return row


def what_moved(row: Row, alpha: float) -> Moved | None:
    """None if nothing clearly did, or if the score cannot be split. A habit is a warning, and is not corrected."""
    ability, habit = (row[name] is not None and row[name] < alpha for name in ("p_moved_adjusted", "p_habit"))
    if row["ability"] is None:
        return None
    return Moved.BOTH if ability and habit else Moved.ABILITY if ability else Moved.HABIT if habit else None
