"""The tables as a reader sees them, on the page and in LaTeX. The CSV files hold every column, unrounded."""

from dataclasses import dataclass

import polars as pl

from tomflow_report.cells import CHECKPOINT, PAIR, Layout, named_test, plain, rounded, with_interval
from tomflow_report.names import IDS, Names


@dataclass(frozen=True)
class Shown:
    text: list[str]
    numbers: list[str]
    """The headings of the columns of each kind."""
    rows: list[tuple[list[str], list[str]]]
    notes: list[str]


VIEWS: dict[str, Layout] = {
    "belief_changes": (
        {"Condition": plain("condition"), "Against": lambda row: row.get("baseline"), "Test": named_test},
        {
            "Change in d-prime": with_interval("d_prime_change", "d_prime_change_"),
            "Change in criterion": with_interval("criterion_change", "criterion_change_"),
        },
    ),
    "habits": (
        {**CHECKPOINT, "Test": named_test, "Leans to": plain("habit_name")},
        {"How often": lambda row: f"{row['habit_share']:.0%}"},
    ),
    "power": (
        PAIR,
        {
            "Detectable": rounded("detectable"),
            "In ability": rounded("ability_detectable"),
            "Items": plain("n_items"),
            "Seeds": plain("n_seeds"),
            "Items needed": plain("n_items_needed"),
            "Seeds needed": plain("n_seeds_needed"),
        },
    ),
}
"""Further ways in which the page shows a table."""
_NOTES = {
    "†": "The test has the same source as one side's training data. A gain shows that training worked, not that it "
    "transfers.",
    "‡": "The judge is not trusted: it fails its control, or may agree too little with people.",
}


def shown(layout: Layout, table: pl.DataFrame, names: Names = IDS) -> Shown:
    """A column that is empty throughout is left out."""
    rows, kinds = names.applied(table).to_dicts(), []
    for columns in layout:
        cells = {heading: [cell(row) for row in rows] for heading, cell in columns.items()}
        kinds.append({heading: values for heading, values in cells.items() if any(each is not None for each in values)})
    lines = [
        ([_text(values[n]) for values in kinds[0].values()], [_text(values[n]) for values in kinds[1].values()])
        for n in range(len(rows))
    ]
    printed = "".join(cell for line in lines for cells in line for cell in cells)
    return Shown(
        list(kinds[0]), list(kinds[1]), lines, [f"{mark} {note}" for mark, note in _NOTES.items() if mark in printed]
    )


def _text(value: object) -> str:
    return "" if value is None else str(value)
