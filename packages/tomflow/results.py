"""Reading a finished study."""

from collections.abc import Mapping
from dataclasses import dataclass, field, make_dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from tomflow.runtime import layout
from tomflow.runtime.features import Table, all_tables
from tomflow_core.errors import TomflowError
from tomflow_core.spreadsheets import unguarded
from tomflow_core.tables import require_format
from tomflow_data.item_scores import SCHEMA

_REQUIRED = ("scores", "breakdowns", "effects", "probes")
"""A study that an earlier tomflow completed lacks the other tables."""


@dataclass(frozen=True)
class _PerItem:
    """These tables can be large, so each is unpacked when it is first used."""

    _files: Mapping[Path, bytes] = field(default_factory=dict, repr=False, kw_only=True)

    @cached_property
    def items(self) -> pl.DataFrame:
        """Every checkpoint's score on every item of the benchmarks that are not private."""
        return self._unpacked(layout.ITEM_SCORES)

    @cached_property
    def private_items(self) -> pl.DataFrame:
        return self._unpacked(layout.PRIVATE_ITEM_SCORES)

    def _unpacked(self, path: Path) -> pl.DataFrame:
        if path not in self._files:
            return pl.DataFrame(schema=SCHEMA)
        try:
            require_format(path, pl.read_parquet_metadata(self._files[path]))
            return pl.read_parquet(self._files[path])
        except pl.exceptions.PolarsError:
            raise TomflowError(f"{path} is damaged. Run `snakemake all` in the study to publish it anew.") from None


if TYPE_CHECKING:

    class Results(_PerItem):
        report: Path

        def __init__(self, **fields: object) -> None: ...

        def __getattr__(self, table: str) -> pl.DataFrame: ...

else:
    Results = make_dataclass(
        "Results", [("report", Path), *((name, pl.DataFrame) for name in all_tables())], bases=(_PerItem,), frozen=True
    )
    Results.__module__ = __name__
    Results.__doc__ = "The report and each table of a completed study. docs/reference/outputs.md has their columns."


def load_results(folder: str | Path = ".") -> Results:
    root = Path(folder)
    required = [layout.REPORT, *(layout.TABLES / f"{name}.csv" for name in _REQUIRED)]
    if missing := [path for path in required if not (root / path).is_file()]:
        raise TomflowError(f"{root / missing[0]} does not exist. Run `snakemake all` there, or `dvc pull`.")
    tables = {name: _read(root / layout.TABLES / f"{name}.csv", table) for name, table in all_tables().items()}
    stored = (path for path in (layout.ITEM_SCORES, layout.PRIVATE_ITEM_SCORES) if (root / path).is_file())
    files = {path: (root / path).read_bytes() for path in stored}
    return Results(**tables, report=(root / layout.REPORT).absolute(), _files=files)


def _read(path: Path, table: Table) -> pl.DataFrame:
    """Types are not inferred: an arm may be named 1, and a column may be empty."""
    if not path.is_file():
        return pl.DataFrame(schema=table.schema)
    text = pl.read_csv(path.read_bytes(), infer_schema=False)
    kinds = {name: kind for name, kind in table.schema.items() if name in text.columns}
    typed = (pl.col(name) == "true" if kind == pl.Boolean else pl.col(name).cast(kind) for name, kind in kinds.items())
    return unguarded(text.with_columns(typed))
