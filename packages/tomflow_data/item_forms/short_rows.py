"""Rows with fewer cells than there are headings. If one was left out in the middle, all after it have slid."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from tomflow_data.item_forms.nesting import FaultyRowError
from tomflow_data.tabular import Row, cell_text


def slid_rows(rows: Sequence[Row], answer: str, options: Sequence[str]) -> dict[str, FaultyRowError]:
    """By place. `answer` and `options` are the file's own names. A row may end before what is seldom filled."""
    if not any(row.short for row in rows):
        return {}
    columns = defaultdict[str, list[str]](list)
    for row in rows:
        for name, value in row.values.items():
            if not row.short and (text := cell_text(value)):
                columns[name].append(text)
    seen = {name: set(cells) for name, cells in columns.items()}
    usual = {name for name, cells in columns.items() if 2 * len(cells) >= len(rows)}
    return {
        row.place: FaultyRowError(
            row.place,
            f"the row ends before the column {lacking}, so its cells may have slid to the left. Write a separator "
            "for each empty cell.",
            "the row has too few cells",
        )
        for row in rows
        if row.short and (lacking := _lacking(row, seen, usual, answer, options))
    }


def _lacking(
    row: Row, seen: Mapping[str, set[str]], usual: set[str], answer: str, options: Sequence[str]
) -> str | None:
    """The column to which the row's last cell may belong."""
    if answer not in row.values:
        return None
    last, value = list(row.values.items())[-1]
    text = cell_text(value)
    # An answer that names an option is in its place, and so is a value that its column has elsewhere.
    if (last == answer and options) or not text:
        return None
    for name in (name for name in seen if name not in row.values and name not in options):
        own = text in seen.get(last, ())
        if (text in seen[name] and not own) or last in options or (name in usual and not own):
            return name
    return None
