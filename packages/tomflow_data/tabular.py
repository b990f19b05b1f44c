"""The rows of a user's table, whichever way it was saved."""

import ast
import csv
import io
import json
import math
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from tomflow_core.errors import TomflowError, suggest
from tomflow_data.decoding import read_text

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet")
SEPARATORS = ",;\t|"
MAX_BYTES = 200_000_000
MAX_ROWS = 500_000
_TITLE_ROWS = 50

Layouts = Sequence[Sequence[str]]
Lines = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Row:
    place: str
    """The file and row, for a message."""
    values: dict[str, Any]
    """By `column_name`. An empty cell is missing or None."""


class NoRowsError(TomflowError):
    pass


def is_file(source: str) -> bool:
    """As opposed to the name of something built in or on the Hub."""
    return source.startswith((".", "/", "~")) or source.lower().endswith(SUFFIXES)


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
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell)
    return None


def renamed(row: Row, theirs: Mapping[str, str]) -> Row:
    """`theirs` gives the file's own name for each of tomflow's columns."""
    kept = {name: value for name, value in row.values.items() if name not in theirs.values()}
    return Row(row.place, kept | {ours: row.values.get(name) for ours, name in theirs.items()})


def their_names(origin: object, columns: Mapping[str, str], known: Sequence[str]) -> dict[str, str]:
    if unknown := [name for name in columns if name not in known]:
        raise TomflowError(
            f"{origin}: `columns` has {unknown[0]}, which tomflow does not use. {suggest(unknown[0], known)}"
        )
    return {ours: column_name(name) for ours, name in columns.items()}


def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", heading).strip(" \t\r\n\u200b")).casefold()


def require_readable(path: Path) -> Path:
    if not path.is_file():
        raise TomflowError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    _require_size(path, path.stat().st_size)
    return path


def read_rows(path: Path, *required: Sequence[str]) -> list[Row]:
    """The table must have all the columns of one of `required`. By them its headings are found, below any title."""
    if (lines := lines_of(path, required)) is not None:
        found = below_headings(path, lines, required)
    else:
        found = from_records(
            path, _parquet(path) if path.suffix.lower() == ".parquet" else _json(path, required), required
        )
    rows = list(islice(found, MAX_ROWS + 1))
    _require_size(path, 0, len(rows))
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


def lines_of(path: Path, required: Layouts) -> Lines | None:
    """The numbered lines of a text file or a sheet. None for the kinds of file that hold records."""
    suffix = require_readable(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise TomflowError(f"{path} is of no kind that tomflow reads. Save it as one of: {', '.join(SUFFIXES)}.")
    if suffix == ".parquet" or "json" in suffix:
        return None
    return _sheet(path, required) if suffix == ".xlsx" else _text(path, required)


def _require_size(path: Path, size: int, rows: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS:
        raise TomflowError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB, unpacked, and {MAX_ROWS:,} rows.")


def fits(names: Iterable[str], required: Layouts) -> bool:
    present = set(names)
    return any(present.issuperset(layout) for layout in required)


def _spell(required: Layouts) -> str:
    return ", or ".join(" and ".join(layout) for layout in required)


def _has_headings(lines: Lines, required: Layouts) -> bool:
    return any(fits(map(column_name, cells), required) for _, cells in islice(lines, _TITLE_ROWS))


def _no_headings(path: Path, required: Layouts) -> TomflowError:
    return TomflowError(f"{path} has no row of headings with the columns {_spell(required)}.")


def _text(path: Path, required: Layouts) -> Lines:
    """The separator is the one that brings out the headings."""
    text = read_text(path)
    for separator in SEPARATORS:
        if _has_headings(enumerate(csv.reader(text[:100_000].splitlines(), **_dialect(separator))), required):
            break
    else:
        raise _no_headings(path, required)
    csv.field_size_limit(MAX_BYTES)
    # StringIO would take four bytes for each character.
    number, stream = 0, io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    del text
    try:
        for number, cells in enumerate(csv.reader(stream, strict=True, **_dialect(separator)), 1):
            yield number, cells
    except csv.Error:
        raise TomflowError(
            f'{path}, row {number + 1}: a quotation mark is out of place. Put the whole cell in quotes, and write "" '
            "for each one inside it."
        ) from None


def _dialect(separator: str) -> dict[str, Any]:
    return {"delimiter": separator, "skipinitialspace": True}


def _sheet(path: Path, required: Layouts) -> Lines:
    import fastexcel

    try:
        with zipfile.ZipFile(path) as archive:
            _require_size(path, sum(member.file_size for member in archive.infolist()))
        book = fastexcel.read_excel(path.read_bytes())
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names
        }
        lines = {
            name: [(n, [cell or "" for cell in cells]) for n, cells in enumerate(sheet.to_polars().iter_rows(), 1)]
            for name, sheet in sheets.items()
        }
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise TomflowError(
            f"{path} cannot be read as a workbook ({error}). Save it again, without a password."
        ) from None
    fitting = [name for name in lines if _has_headings(lines[name], required)]
    if len(fitting) > 1:
        raise TomflowError(f"{path} has such a table on the sheets {' and '.join(fitting)}. Keep one in the file.")
    if not fitting:
        raise _no_headings(path, required)
    return lines[fitting[0]]


def below_headings(path: Path, lines: Lines, required: Layouts) -> Iterator[Row]:
    headings: list[str] = []
    for number, cells in lines:
        place = f"{path}, row {number}"
        if not headings:
            if fits(names := [column_name(cell) for cell in cells], required):
                headings = distinct(place, names)
        elif any(cell.strip() for cell in cells) and not _repeats(cells, headings):
            # A first column without a heading is the index that R and pandas write.
            unnamed = [cell for n, cell in enumerate(cells) if n >= len(headings) or (n and not headings[n])]
            if stray := next(filter(str.strip, unnamed), None):
                raise TomflowError(
                    f'{place}: "{stray[:40]}" is under no heading. Give its column one, or put quotes around a cell '
                    "that holds the separator."
                )
            yield Row(place, {name: cell or None for name, cell in zip(headings, cells, strict=False) if name})


def _repeats(cells: Sequence[str], headings: list[str]) -> bool:
    return all(len(cell) < 100 and column_name(cell) == name for cell, name in zip(cells, headings, strict=False))


def distinct(place: str, names: list[str]) -> list[str]:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise TomflowError(f"{place}: the column {twice[0]} occurs twice.")
    return names


def from_records(path: Path | str, records: Iterable[tuple[str, object]], required: Layouts) -> Iterator[Row]:
    for where, record in records:
        place = f"{path}, {where}"
        if not isinstance(record, dict):
            raise TomflowError(f"{place} is not an object with the keys {_spell(required)}.")
        values = dict(zip(distinct(place, list(map(column_name, record))), record.values(), strict=True))
        if not fits(values, required):
            raise TomflowError(f"{place} needs {_spell(required)}. It has: {', '.join(values)}.")
        yield Row(place, values)


def _json(path: Path, required: Layouts) -> Iterator[tuple[str, object]]:
    """One object after another, or one list of them, which may be the only list in an outer object."""

    def keyed(pairs: list[tuple[str, object]]) -> dict[str, object]:
        distinct(f"{path}, line {line}", [key for key, _ in pairs])
        return dict(pairs)

    text, decoder = read_text(path).replace("\r\n", "\n").replace("\r", "\n"), json.JSONDecoder(object_pairs_hook=keyed)
    space, values, end, line = re.compile(r"[\s\ufeff]*"), list[tuple[str, object]](), 0, 1
    last = 0
    while (start := space.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, last = line + text.count("\n", last, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            where, reason = getattr(error, "lineno", line), getattr(error, "msg", "it is too large or too deep")
            raise TomflowError(f"{path}, line {where}: this is not valid JSON ({reason}).") from None
        values.append((f"line {line}", value))
    only = values[0][1] if len(values) == 1 else None
    if isinstance(only, dict) and not fits(map(column_name, only), required):
        tables = [v for v in only.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        only = tables[0] if len(tables) == 1 else None
    yield from ((f"entry {n}", record) for n, record in enumerate(only, 1)) if isinstance(only, list) else values


def _parquet(path: Path) -> Iterator[tuple[str, object]]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(path)
        groups = (file.metadata.row_group(n) for n in range(file.metadata.num_row_groups))
        _require_size(path, sum(group.total_byte_size for group in groups), file.metadata.num_rows)
        records = file.read().to_pylist()
    except pyarrow.ArrowException as error:
        raise TomflowError(f"{path} cannot be read as Parquet ({error}).") from None
    return ((f"row {number}", record) for number, record in enumerate(records, 1))
