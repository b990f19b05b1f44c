"""A user's table of many short rows, as columns. `tabular` reads the same files, but row by row."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import polars as pl

from tomflow_core.errors import TomflowError
from tomflow_data import tabular
from tomflow_data.decoding import read_text

MAX_ROWS = 5_000_000
_CHUNK = 20_000
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."]
_TRUTH = {"true": "1", "false": "0"}


def read_columns(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pl.DataFrame:
    """Those of the columns that it has, as trimmed text, and each row's number as `row`."""
    wanted = [*required, *optional]
    chunks: Iterable[pl.DataFrame]
    if (lines := tabular.lines_of(path, [required])) is None:
        chunks = _records(path, required, wanted)
    elif (plain := _plain_text(path, required)) is not None:
        chunks = [_named(plain, wanted, first_row=2)]
    else:
        chunks = _chunks(path, iter(lines), required, wanted)
    text, tables = pl.exclude("row"), list[pl.DataFrame]()
    for chunk in chunks:
        tables.append(
            chunk.with_columns(text.fill_null("").str.strip_chars().str.strip_chars("\u200b").str.normalize("NFC"))
        )
        _require_few(path, sum(map(len, tables)))
    table = pl.concat(tables, rechunk=False) if tables else pl.DataFrame(schema=dict.fromkeys(wanted, pl.String))
    repeated = pl.all_horizontal(
        pl.col(name).str.to_lowercase().str.replace_all("[ -]", "_") == name for name in required[:2]
    )
    table = table.filter(pl.any_horizontal(text != ""), ~repeated)
    if table.is_empty():
        raise tabular.NoRowsError(f"{path} has no rows.")
    return table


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


def _require_few(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise TomflowError(f"{path} is over the limit of {MAX_ROWS:,} rows.")


def _chunks(
    path: Path, lines: Iterator[tuple[int, Sequence[str]]], required: Sequence[str], wanted: Sequence[str]
) -> Iterator[pl.DataFrame]:
    top = next(line for line in lines if tabular.fits(map(tabular.column_name, line[1]), [required]))
    headings = tabular.distinct(f"{path}, row {top[0]}", [tabular.column_name(cell) for cell in top[1]])
    places = {name: headings.index(name) for name in wanted if name in headings}
    unnamed = [place for place, name in enumerate(headings) if place and not name]
    while chunk := list(islice(lines, _CHUNK)):
        odd = [
            line for line in chunk if len(line[1]) != len(headings) or (unnamed and any(line[1][n] for n in unnamed))
        ]
        if odd:
            list(tabular.below_headings(path, [top, *odd], [required]))  # It refuses a cell under no heading.
            chunk = [(number, [*cells, *[""] * (len(headings) - len(cells))]) for number, cells in chunk]
        columns = {name: [cells[place] for _, cells in chunk] for name, place in places.items()}
        yield pl.DataFrame({"row": [number for number, _ in chunk], **columns})


def _records(path: Path, required: Sequence[str], wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
    """polars reads a regular file. Any other gets the slow reader, and its messages."""
    with suppress(pl.exceptions.PolarsError):
        table = _regular(path)
        if tabular.fits(tabular.distinct(str(path), list(map(tabular.column_name, table.columns))), [required]):
            yield _named(table, wanted, first_row=1)
            return
    rows = tabular.read_rows(path, required)
    present = [name for name in wanted if any(name in row.values for row in rows)]
    cells = {name: [tabular.cell_text(row.values.get(name)) for row in rows] for name in present}
    yield pl.DataFrame(cells).with_row_index("row", offset=1)


def _plain_text(path: Path, required: Sequence[str]) -> pl.DataFrame | None:
    """polars is many times as fast. It gets a file with its headings on top, a row on each line, and tidy quotes."""
    if path.suffix.lower() == ".xlsx":
        return None
    content = read_text(path).encode().replace(b"\r\n", b"\n").rstrip(b"\n")
    top = content[:100_000].partition(b"\n")[0].decode(errors="replace").replace('"', "")
    for separator in tabular.SEPARATORS:
        names = [tabular.column_name(cell) for cell in top.split(separator)]
        tidy = all(names[1:]) and len(set(names)) == len(names)
        if tidy and tabular.fits(names, [required]) and b"\r" not in content and b' "' not in content:
            with suppress(pl.exceptions.PolarsError):
                table = pl.read_csv(content, separator=separator, infer_schema=False)
                return table if table.shape == (content.count(b"\n"), len(names)) else None
    return None


def _named(table: pl.DataFrame, wanted: Sequence[str], first_row: int) -> pl.DataFrame:
    names = list(map(tabular.column_name, table.columns))
    kept = (pl.nth(names.index(name)).cast(pl.String).alias(name) for name in wanted if name in names)
    return table.select(kept).with_row_index("row", offset=first_row)


def _regular(path: Path) -> pl.DataFrame:
    if path.suffix.lower() == ".parquet":
        content = path.read_bytes()
        _require_few(path, pl.scan_parquet(content).select(pl.len()).collect().item())
        return pl.read_parquet(content)
    content = read_text(path).encode()
    return (pl.read_json if content.lstrip().startswith(b"[") else pl.read_ndjson)(content, infer_schema_length=None)
