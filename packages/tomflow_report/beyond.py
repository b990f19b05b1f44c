"""Scores that are read side by side: searched stories, inverse planning and repeated games."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from tomflow_report.content import split
from tomflow_report.tables import Shown
from tomflow_report.wording import estimate, number

_SECTIONS = {
    "search": {
        "accuracy": "Unselected",
        "random_search_accuracy": "Random search",
        "searched_accuracy": "A* search",
        "search_gap": "A* minus random",
    },
    "planning": {
        "accuracy": "Asked directly",
        "planned_accuracy": "By inverse planning",
        "planning_gap": "Planning minus direct",
    },
    "games": {
        "prediction_accuracy": "Predictions right",
        "regret": "Regret",
        "following_regret": "Regret, following them",
        "knowing_doing_gap": "Knowing-doing gap",
    },
}
"""The heading of each metric. A benchmark has a section if it has the last."""
_PLAYERS = ("Chance", "Copying policy", "Tabular learner", "Perfect predictions")


def side_by_side(scores: pl.DataFrame, references: pl.DataFrame) -> dict[str, dict[str, Shown]]:
    """By section and benchmark."""
    tables = split(_by_stem(scores), "benchmark")
    return {
        section: {
            name: _table(rows, headings, _by_stem(references.filter(pl.col("who").is_in(_PLAYERS), benchmark=name)))
            for name, rows in tables.items()
            if list(headings)[-1] in rows["stem"]
        }
        for section, headings in _SECTIONS.items()
    }


def cautions(scores: pl.DataFrame, settings: Mapping[str, Any]) -> list[str]:
    untold = scores.filter(pl.col("metric").str.starts_with("template_accuracy")).unique(
        "benchmark", maintain_order=True
    )
    notes = [
        f"On {name}, {count} stories were not retold, since no draft passed the checks. They are scored apart, as "
        "template accuracy, and no effect is tested on them."
        for name, count in untold.select("benchmark", "n_clusters").rows()
    ]
    grpo = (settings["training"] or {}).get("grpo")
    templates = [text for entry in settings["benchmarks"].values() for text in entry["templates"].values()]
    if grpo and grpo["format"] == "reasoning" and not any("<think>" in text for text in templates):
        notes.append(
            "GRPO rewarded reasoning in tags, but no test asks for that format, so none may show what it taught."
        )
    return notes


def _by_stem(table: pl.DataFrame) -> pl.DataFrame:
    parts = pl.col("metric").str.extract_groups(r"^(?<stem>.*)_(?<mode>likelihood|generation)$")
    return table.with_columns(parts.alias("parts")).unnest("parts")


def _table(scores: pl.DataFrame, headings: dict[str, str], players: pl.DataFrame) -> Shown:
    found = {(row["checkpoint"], row["mode"], row["stem"]): row for row in scores.to_dicts()}
    lines = []
    for checkpoint, mode in scores.filter(stem=list(headings)[-1]).select("checkpoint", "mode").rows():
        # Inverse planning is always by likelihood.
        rows = [found.get((checkpoint, mode, stem)) or found[checkpoint, "likelihood", stem] for stem in headings]
        cells = [estimate(r["value"], r["ci_low"], r["ci_high"], signed=r["stem"].endswith("_gap")) for r in rows]
        unread = rows[1]["n_unparsed"] + rows[1]["n_truncated"]
        name = checkpoint if mode == "likelihood" else f"{checkpoint}, by generation"
        lines.append(([name], [*cells, str(rows[1]["n_items"]) + f"; unparsed: {unread}" * bool(unread)]))
    for who, own in split(players, "who").items():
        values = dict(own.select("stem", "value").rows())
        lines.append(([who], [*(number(values[stem]) if stem in values else "" for stem in headings), ""]))
    return Shown(["Checkpoint"], [*headings.values(), "Items"], lines, [])
