"""CSV and its kin."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from tomflow_core.errors import TomflowError
from tomflow_data.decoding import read_text
from tomflow_data.table_files.blocks import MAX_BYTES, Layouts, NoColumnsError, by_position
from tomflow_data.table_files.headings import TITLE_ROWS, Lines, has_table

_SEPARATORS = ",;\t|"


def lines(path: Path, required: Layouts) -> Lines:
    text = read_text(path)
    csv.field_size_limit(MAX_BYTES)
    separator = _separator(path, text[:100_000].splitlines(), required)
    # StringIO would take four bytes for each character.
    number, stream = 0, io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    del text
    try:
        for number, cells in enumerate(_cells(stream, separator, strict=True), 1):
            yield number, cells
    except csv.Error:
        raise TomflowError(
            f'{path}, row {number + 1}: a quotation mark is out of place. Put the whole cell in quotes, and write "" '
            "for each one inside it."
        ) from None


def _separator(path: Path, top: list[str], required: Layouts) -> str:
    """The one that brings out the headings."""
    fitting = [mark for mark in _SEPARATORS if has_table(enumerate(_cells(top, mark)), required)]
    if not fitting:
        raise NoColumnsError(path, required)
    if not by_position(required):
        return fitting[0]
    # Without headings it is the one that cuts the rows alike, and rather one that is rare in a sentence.
    rare_first = [mark for mark in "\t|;," if mark in fitting]
    return min(rare_first, key=lambda mark: len({len(row) for row in islice(_cells(top, mark), TITLE_ROWS) if row}))


def _cells(text: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)
