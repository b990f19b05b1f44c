"""A user's table of many short rows as columns of text, and checks on them that name the row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from tomflow_core.errors import TomflowError
from tomflow_data.table_files import read_blocks
from tomflow_data.table_files.blocks import BLOCK_ROWS, Block
from tomflow_data.tabular import NoRowsError, cell_text

MAX_ROWS = 5_000_000
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."]
_TRUTH = {"true": "1", "false": "0"}


def read_columns(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), theirs: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """Those of the columns that it has, as trimmed text, and each row's number as `row`.

    `theirs` gives the file's own name for any of them.
    """
    named = {name: name for name in required} | dict(theirs or {})
    wanted = {name: name for name in optional if name not in named.values()} | named
    blocks = read_blocks(path, [list(dict.fromkeys(named.values()))], MAX_ROWS, shown=False)
    parts, text = list(_frames(blocks, wanted)), pl.exclude("row")
    if parts:
        table = pl.concat(parts, how="diagonal").with_columns(text.fill_null(""))
        if len(table := table.filter(pl.any_horizontal(text != ""))):
            return table if table["row"].is_sorted() else table.sort("row", maintain_order=True)
    raise NoRowsError(f"{path} has no rows.")


def refuse(path: Path, table: pl.DataFrame, faulty: pl.Expr, message: str) -> None:
    """Name the first faulty row. `message` may name its cells in braces."""
    if len(rows := table.filter(faulty).head(1)):
        cells = {name: str(value)[:60] for name, value in rows.row(0, named=True).items()}
        raise TomflowError(f"{path}, row {cells['row']}: {message.format(**cells)}")


def require_filled(path: Path, table: pl.DataFrame, names: Sequence[str]) -> None:
    for name in names:
        refuse(path, table, pl.col(name) == "", f"the {name} is empty. Fill it in every row.")


def require_one_spelling(path: Path, table: pl.DataFrame, names: Sequence[str]) -> None:
    """Else "Base" and "base" would be two conditions, each with a part of the rows."""
    for name in names:
        loosely = pl.col(name).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
        loosely = loosely.str.strip_suffix(".")
        firsts = table.select("row", name).unique(name, keep="first", maintain_order=True)
        spellings = firsts.with_columns(earlier=pl.col(name).first().over(loosely))
        message = f'the {name} "{{{name}}}" is spelled "{{earlier}}" above. Use one spelling.'
        refuse(path, spellings, pl.col(name) != pl.col("earlier"), message)


def without_points(table: pl.DataFrame, *names: str) -> pl.DataFrame:
    """A column of whole numbers with a gap is saved as 1.0, 2.0."""
    return table.with_columns(pl.col(names).str.replace(r"^(\d+)[.,]0$", "${1}"))


def with_numbers(path: Path, table: pl.DataFrame, name: str) -> pl.DataFrame:
    """The column as numbers, with a decimal point or comma. An empty cell or NA is null."""
    cell = pl.col(name)
    if (plain := table[name].cast(pl.Float64, strict=False)).is_finite().fill_null(value=False).all():
        return table.with_columns(plain)
    commas, points = (table[name].filter(table[name].str.contains(rf"{mark}\d")) for mark in (",", r"\."))
    if len(commas) and (len(points) or commas.str.contains(r"[1-9],\d{3}$").all()):
        message = f'the comma in the {name} "{{{name}}}" could mark decimals or thousands. Use a decimal point.'
        refuse(path, table, cell.str.contains(",", literal=True), message)
    text = cell.str.to_lowercase().replace(_TRUTH).str.replace(",", ".", literal=True).str.replace("\u2212", "-")
    digits = text.str.strip_suffix("%").str.strip_chars().cast(pl.Float64, strict=False)
    number = pl.when(~text.is_in(_MISSING)).then(pl.when(text.str.ends_with("%")).then(digits / 100).otherwise(digits))
    faulty = ~text.is_in(_MISSING) & ~number.is_finite().fill_null(value=False)
    refuse(path, table, faulty, f'the {name} "{{{name}}}" is not a number.')
    return table.with_columns(number.alias(name))


def _frames(blocks: Iterable[Block], wanted: Mapping[str, str]) -> Iterator[pl.DataFrame]:
    """Records whose keys vary come in many small blocks, which are gathered first."""
    gathered: dict[tuple[str, ...], dict[str, list[Any]]] = {}
    for block in blocks:
        cells = {"row": block.numbers} | {ours: block.columns[n] for ours, n in wanted.items() if n in block.columns}
        if len(block.numbers) >= BLOCK_ROWS or not all(isinstance(column, Sequence) for column in cells.values()):
            yield _frame(cells)
        else:
            for name, column in gathered.setdefault(tuple(cells), {name: [] for name in cells}).items():
                column.extend(cells[name])
    yield from map(_frame, gathered.values())


def _frame(cells: Mapping[str, Any]) -> pl.DataFrame:
    table = pl.DataFrame({name: _text(column) for name, column in cells.items() if name != "row"})
    trimmed = pl.all().str.strip_chars().str.strip_chars("\u200b").str.normalize("NFC")
    return table.select(trimmed, row=pl.Series(cells["row"], dtype=pl.Int64))


def _text(cells: Any) -> pl.Series:
    """polars takes a column of text or of one type at once. Any other is spelled cell by cell."""
    with suppress(TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        if not isinstance(cells, Sequence) or set(map(type, cells)) in ({str}, {int}, {float}):
            return pl.Series(cells).cast(pl.String)
    values = cells if isinstance(cells, Sequence) else cells.to_pylist()
    return pl.Series([repr(value) if type(value) is float else cell_text(value) for value in values], dtype=pl.String)
