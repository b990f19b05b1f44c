"""The layers of a probe that are done, so that an interrupted job goes on with the rest."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tomflow_core.protocols import Progress
from tomflow_core.tables import read_table, write_table


@dataclass(frozen=True)
class SavedLayers:
    folder: Path
    layers: int
    progress: Progress
    task: str

    def read(self) -> dict[int, pl.DataFrame]:
        tables = {}
        for path in self.folder.glob("*.parquet"):
            with suppress(pl.exceptions.PolarsError):  # Parquet ends with its index, so half a file cannot be read.
                tables[int(path.stem)] = read_table(path)
        return tables

    def add(self, layer: int, table: pl.DataFrame) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_table(self.folder / f"{layer}.parquet", table)
        self.progress(len(list(self.folder.glob("*.parquet"))), self.layers, f"layers of {self.task}")
