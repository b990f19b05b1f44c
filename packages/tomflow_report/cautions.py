"""What a reader is told of unread replies and of judges."""

import polars as pl

from tomflow_core.metrics import PEOPLE
from tomflow_report.formatting import interval, metric_name, number

_MOST_UNREAD = 0.2
_MOST_NAMED = 3


def unread_notes(scores: pl.DataFrame) -> list[str]:
    """A warning for each test on which many replies hold no answer that could be read."""
    replies = pl.col("n_replies" if "n_replies" in scores.columns else "n_items")
    unread = scores.filter(pl.col("n_unparsed") + pl.col("n_truncated") > _MOST_UNREAD * replies)
    return [
        f"{benchmark} ({'; '.join(map(metric_name, rows['metric'].unique(maintain_order=True)))}): "
        f"over {_MOST_UNREAD:.0%} of the replies of {some(rows['checkpoint'].unique(maintain_order=True).to_list())} "
        "hold no readable answer. A change there may be one of format, not of ability."
        for (benchmark,), rows in unread.group_by("benchmark", maintain_order=True)
    ]


def some(checkpoints: list[str]) -> str:
    if len(checkpoints) <= _MOST_NAMED:
        return ", ".join(checkpoints)
    return f"{', '.join(checkpoints[: _MOST_NAMED - 1])} and {len(checkpoints) - _MOST_NAMED + 1} other checkpoints"


def judge_notes(scores: pl.DataFrame) -> list[str]:
    """How far each kind of judge can be trusted."""
    if "grader" not in scores.columns:
        return []
    notes, judged = [], scores.filter(pl.col("grader") != PEOPLE)
    for _, rows in judged.group_by(
        "grader", "judge_kappa", "withheld", pl.col("^failed_control$"), maintain_order=True
    ):
        row = rows.row(0, named=True)
        name = f"On {', '.join(rows['benchmark'].unique(maintain_order=True))}, the {row['grader']} judge"
        kappa = f"{number(row['judge_kappa'])} {interval(row['judge_kappa_ci_low'], row['judge_kappa_ci_high'])}"
        if row.get("failed_control"):
            notes.append(
                f"{name} fails its control: it hardly tells a reference answer from another item's. "
                "Conclusions from it are withheld."
            )
        elif row["withheld"]:
            notes.append(
                f"{name} may agree too little with people (weighted kappa {kappa}). Conclusions from it are withheld."
            )
        elif row["judge_kappa"] is None:
            notes.append(
                f"{name} has not been calibrated against people. Read its verdicts before relying on a judged score."
            )
        else:
            notes.append(f"{name} agrees with people at a weighted kappa of {kappa}.")
    return notes
