"""Scores that are read side by side: those of inverse planning and of repeated games, for one."""

import polars as pl

from tomflow_core.findings import Who
from tomflow_core.metrics import ACCURACY, Metric
from tomflow_report.content import Content, split
from tomflow_report.formatting import estimate, number
from tomflow_report.tables import Shown

AGENTS = {
    "planning": {
        Metric(ACCURACY): "Asked directly",
        Metric(ACCURACY, planned=True): "By inverse planning",
        Metric("planning_gap"): "Planning minus direct",
    },
    "games": {
        Metric("prediction_accuracy"): "Predictions right",
        Metric("regret"): "Regret",
        Metric("following_regret"): "Regret, following them",
        Metric("knowing_doing_gap"): "Knowing-doing gap",
    },
}
"""The heading of each metric."""
_PLAYERS = (Who.CHANCE, Who.COPYING, Who.LEARNER, Who.PERFECT)


def side_by_side(content: Content, headings: dict[Metric, str]) -> dict[str, Shown]:
    """A table for each benchmark that has the last of these metrics, in any mode."""
    players = content.tables["references"].filter(pl.col("who").is_in(_PLAYERS))
    tables = {
        name: _table(content.names.applied(rows), headings, players.filter(benchmark=name))
        for name, rows in split(content.final("scores"), "benchmark").items()
    }
    return {name: table for name, table in tables.items() if table}


def _table(scores: pl.DataFrame, headings: dict[Metric, str], players: pl.DataFrame) -> Shown | None:
    found, lines = {(row["checkpoint"], Metric.named(row["metric"])): row for row in scores.to_dicts()}, []
    for checkpoint, last in (key for key in found if key[1].but(mode=None) == list(headings)[-1]):
        # Inverse planning is always by likelihood.
        rows = [found[checkpoint, each.but(mode="choice" if each.planned else last.mode)] for each in headings]
        cells = [
            estimate(row["value"], row["ci_low"], row["ci_high"], signed=metric.is_difference)
            for row, metric in zip(rows, headings, strict=True)
        ]
        unread = rows[1]["n_unparsed"] + rows[1]["n_truncated"]
        name = checkpoint if last.mode == "choice" else f"{checkpoint}, by generation"
        lines.append(([name], [*cells, str(rows[1]["n_items"]) + f"; unparsed: {unread}" * bool(unread)]))
    if not lines:
        return None
    for who, own in split(players, "who").items():
        values = {Metric.named(name).but(mode=None): value for name, value in own.select("metric", "value").rows()}
        lines.append(([who], [*(number(values[each]) if each in values else "" for each in headings), ""]))
    return Shown(["Checkpoint"], [*headings.values(), "Items"], lines, [])
