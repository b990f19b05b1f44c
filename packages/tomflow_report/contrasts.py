"""One contrast in words: its size, its parts, and the habit that moved."""

import polars as pl

from tomflow_core.findings import ANY_STYLE, Moved
from tomflow_core.metrics import Metric
from tomflow_report.cells import Row
from tomflow_report.formatting import estimate, metric_name


def size_of(row: Row, name: str = "effect", prefix: str = "") -> str:
    return estimate(row[name], row[f"{prefix}ci_low"], row[f"{prefix}ci_high"])


def contrast(row: Row) -> str:
    """Tables of an earlier release have no parts."""
    baseline = "the untrained model" if row["baseline"] == f"{row['model']}.base" else row["baseline"]
    size = size_of(row) + (" standard deviations" if row.get("scale") == "standardised" else "")
    if row.get("ability") is not None:
        size += (
            f", of which {size_of(row, 'ability', 'ability_')} is ability and {size_of(row, 'habit', 'habit_')} habit"
        )
    reversed_ = "; lower is better" * Metric.named(row["metric"]).lower_is_better
    test = f"{row['benchmark']} ({metric_name(row['metric'])}{reversed_})"
    if row.get("minus"):
        return f"Against {baseline}, {row['condition']}'s change on {test} minus that on {row['minus']} is {size}."
    return f"Against {baseline}, {row['condition']} changes the score on {test} by {size}."


def habit_note(row: Row) -> str | None:
    """Which habit moved, if one clearly did."""
    if row.get("moved") not in (Moved.HABIT, Moved.BOTH):
        return None
    if not row["habit_name"]:
        return f"The habits of {row['condition']} moved on {row['benchmark']}, but no single one explains that."
    return (
        f"On {row['habit_on']}, {row['condition']} gives {row['habit_name']} {row['habit_share']:.0%} of the time, "
        f"and {row['baseline']} {row['baseline_habit_share']:.0%}."
    )


def style_note(row: Row, formats: pl.DataFrame) -> str | None:
    """For a contrast that rests on written replies."""
    styled = formats.filter(
        pl.col("reading").is_in(ANY_STYLE),
        pl.col("benchmark").is_in([name for name in (row["benchmark"], row.get("minus")) if name]),
        condition=row["condition"],
        baseline=row["baseline"],
    )
    written = Metric.named(row["metric"]).mode != "choice"
    return "The two also differ in answer style." if len(styled) and written else None


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
