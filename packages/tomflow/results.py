"""Reading a finished study."""

from dataclasses import make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from tomflow.runtime import layout
from tomflow.runtime.features import Table, all_tables
from tomflow_core.errors import TomflowError
from tomflow_core.spreadsheets import unguarded

_REQUIRED = ("scores", "breakdowns", "effects", "probes")
"""A study that an earlier tomflow completed lacks the other tables."""


if TYPE_CHECKING:

    class Results:
        report: Path

        def __init__(self, **fields: object) -> None: ...

        def __getattr__(self, table: str) -> pl.DataFrame: ...

else:
    Results = make_dataclass(
        "Results", [("report", Path), *((name, pl.DataFrame) for name in all_tables())], frozen=True
    )
    Results.__module__ = __name__
    Results.__doc__ = "The report and each table of a completed study. docs/reference/outputs.md has their columns."


def load_results(folder: str | Path = ".") -> Results:
    root = Path(folder)
    required = [layout.REPORT, *(layout.TABLES / f"{name}.csv" for name in _REQUIRED)]
    if missing := [path for path in required if not (root / path).is_file()]:
        raise TomflowError(f"{root / missing[0]} does not exist. Run `snakemake all` there, or `dvc pull`.")
    tables = {name: _read(root / layout.TABLES / f"{name}.csv", table) for name, table in all_tables().items()}
    return Results(**tables, report=(root / layout.REPORT).absolute())


def _read(path: Path, table: Table) -> pl.DataFrame:
    """Types are not inferred: an arm may be named 1, and a column may be empty."""
    if not path.is_file():
        return pl.DataFrame(schema=table.schema)
    text = pl.read_csv(path.read_bytes(), infer_schema=False)
    kinds = {name: kind for name, kind in table.schema.items() if name in text.columns}
    typed = (pl.col(name) == "true" if kind == pl.Boolean else pl.col(name).cast(kind) for name, kind in kinds.items())
    return unguarded(text.with_columns(typed))
