"""CSV in which text stays text when a spreadsheet opens it."""

from pathlib import Path

import polars as pl

_FORMULA = r"('*[=+@\t\r-])"


def write_csv(path: Path, table: pl.DataFrame, *, bom: bool = False) -> None:
    with path.open("wb") as file:
        guarded(table).write_csv(file, include_bom=bom)


def guarded(table: pl.DataFrame) -> pl.DataFrame:
    """Text that would be run as a formula gets an apostrophe before it."""
    return table.with_columns(pl.col(pl.String).str.replace(f"^{_FORMULA}", "'${1}"))


def unguarded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.String).str.replace(f"^'{_FORMULA}", "${1}"))
