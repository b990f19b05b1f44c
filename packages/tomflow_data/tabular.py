"""A user's table as rows, whichever way it was saved."""

import ast
import json
import math
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tomflow_core.errors import TomflowError, suggest
from tomflow_data.table_files import SUFFIXES, read_blocks
from tomflow_data.table_files.blocks import Block, record_names
from tomflow_data.table_files.blocks import Layouts as Layouts
from tomflow_data.table_files.blocks import column_name as column_name
from tomflow_data.table_files.blocks import require_readable as require_readable

MAX_ROWS = 500_000


@dataclass(frozen=True)
class Row:
    place: str
    """The file and row, for a message."""
    values: dict[str, Any]
    """By `column_name`. An empty cell is missing or None."""
    short: bool = False
    """It has fewer cells than there are headings, and `values` ends with its last."""


class NoRowsError(TomflowError):
    pass


def is_file(source: str) -> bool:
    """As opposed to the name of something built in or on the Hub."""
    return source.startswith((".", "/", "~")) or source.lower().endswith((*SUFFIXES, ".py"))


def cell_text(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str) if value != [] else ""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    text = text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()
    return unicodedata.normalize("NFC", text).strip().strip("\u200b")


def parsed_cell(cell: str) -> object:
    """What a cell spells as JSON, or as pandas writes a list. None if it is neither."""
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            return parse(cell)
    return None


def renamed(row: Row, theirs: Mapping[str, str]) -> Row:
    """`theirs` gives the file's own name for each of tomflow's columns."""
    kept = {name: value for name, value in row.values.items() if name not in theirs.values()}
    return replace(row, values=kept | {ours: row.values.get(name) for ours, name in theirs.items()})


def their_names(origin: object, columns: Mapping[str, str], known: Sequence[str]) -> dict[str, str]:
    if unknown := [name for name in columns if name not in known]:
        raise TomflowError(
            f"{origin}: `columns` has {unknown[0]}, which tomflow does not use. {suggest(unknown[0], known)}"
        )
    return {ours: column_name(name) for ours, name in columns.items()}


def read_rows(path: Path, *required: Sequence[str], shown: bool = True) -> list[Row]:
    """The table must have all the columns of one of `required`. See `read_blocks`."""
    rows = [row for block in read_blocks(path, required, MAX_ROWS, shown=shown) for row in _rows(path, block)]
    if not rows:
        raise NoRowsError(f"{path} has no rows.")
    return rows


def is_unfilled(path: Path, *required: Sequence[str]) -> bool:
    """The file is missing, or holds only its headings."""
    if not (path.exists() or path.is_symlink()):
        return True
    try:
        read_rows(path, *required)
    except NoRowsError:
        return True
    return False


def from_records(path: Path | str, records: Iterable[tuple[str, object]], required: Layouts) -> Iterator[Row]:
    """The rows of a table that is no file."""
    for where, record in records:
        place, values = f"{path}, {where}", record if isinstance(record, dict) else {}
        yield Row(place, dict(zip(record_names(place, values, required), values.values(), strict=True)))


def _rows(path: Path, block: Block) -> Iterator[Row]:
    columns = (cells if isinstance(cells, Sequence) else cells.to_pylist() for cells in block.columns.values())
    for number, *cells in zip(block.numbers, *columns, strict=True):
        place, values = f"{path}, {block.unit} {number}", dict(zip(block.columns, cells, strict=True))
        if block.typed:
            yield Row(place, values)
        else:
            yield Row(place, {name: cell or None for name, cell in values.items() if cell is not None}, None in cells)
