"""Where the table stands in the lines of a text file or a sheet."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from tomflow_core.errors import TomflowError
from tomflow_data.table_files.blocks import (
    Block,
    Layouts,
    NoColumnsError,
    batches,
    by_position,
    column_name,
    distinct,
    fits,
)

TITLE_ROWS = 50

Lines = Iterable[tuple[int, Sequence[str]]]


def has_table(lines: Lines, required: Layouts) -> bool:
    top = [cells for _, cells in islice(lines, TITLE_ROWS)]
    if any(_are_headings(cells, required) for cells in top):
        return True
    return by_position(required) and any(fits(_positions(cells), required) for cells in top)


def below_headings(path: Path, lines: Lines, required: Layouts) -> Iterator[Block]:
    headings, remaining = _headings(path, iter(lines), required)
    for batch in batches(_rows(path, remaining, headings)):
        columns = zip(headings, zip(*(cells for _, cells in batch), strict=True), strict=True)
        yield Block("row", [number for number, _ in batch], {n: cells for n, cells in columns if n}, typed=False)


def _headings(path: Path, lines: Iterator[tuple[int, Sequence[str]]], required: Layouts) -> tuple[list[str], Lines]:
    """With the lines below them."""
    top = list(islice(lines, TITLE_ROWS))
    for place, (number, cells) in enumerate(top, 1):
        if _are_headings(cells, required):
            return distinct(f"{path}, row {number}", list(map(column_name, cells))), chain(top[place:], lines)
    if not (by_position(required) and top):
        raise NoColumnsError(path, required)
    top += lines
    return _positions(max((cells for _, cells in top), key=len)), top


def _are_headings(cells: Sequence[str], required: Layouts) -> bool:
    """A question's options may be 1, 2, 3 and 4. Numbers are headings only where they fill a row, as pandas' do."""
    names = list(map(column_name, cells))
    return fits(names, required) and (not by_position(required) or all(name.isdigit() for name in names if name))


def _positions(cells: Sequence[str]) -> list[str]:
    return [str(number) for number in range(1, len(cells) + 1)]


def _rows(path: Path, lines: Lines, headings: list[str]) -> Iterator[tuple[int, Sequence[str | None]]]:
    """Without empty rows and repeated headings, and all as wide as the headings."""
    width, first = len(headings), next(place for place, name in enumerate(headings) if name)
    # A first column without a heading is the index that R and pandas write.
    unnamed = [place for place, name in enumerate(headings) if place and not name]

    @lru_cache(4096)
    def opens_a_row(cell: str) -> bool:
        return bool(cell.strip()) and not _is(cell, headings[first])

    for line in lines:
        number, cells = line
        if len(cells) == width and not unnamed and opens_a_row(cells[first]):
            yield line
        elif any(cell.strip() for cell in cells) and not all(map(_is, cells, headings)):
            outside = [*(cells[place] for place in unnamed if place < len(cells)), *cells[width:]]
            if stray := next(filter(str.strip, outside), None):
                raise TomflowError(
                    f'{path}, row {number}: "{stray[:40]}" is under no heading. Give its column one, or put quotes '
                    "around a cell that holds the separator."
                )
            yield number, [*cells[:width], *[None] * (width - len(cells))]


def _is(cell: str, heading: str) -> bool:
    return len(cell) < 100 and column_name(cell) == heading
