"""A checkpoint, as MLflow shows it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import polars as pl

from tomflow_core.errors import TomflowError

ITEMS_TAG = "items_fingerprint."
"""Before a benchmark's name."""


class TrackingError(TomflowError):
    """The store or the server could not be written to."""


@dataclass(frozen=True)
class Registered:
    folder: Path
    kind: Literal["adapter", "model"]
    """The second is a whole model."""


@dataclass(frozen=True)
class CheckpointRun:
    name: str
    identity: str
    """Other weights under the same name are another run."""
    parent: tuple[str, str] | None
    """The name and identity of the checkpoint that this one was trained from."""
    settings: dict[str, Any]
    notes: dict[str, str]
    """Tags, which unlike settings may change."""
    curves: pl.DataFrame | None = None
    scores: pl.DataFrame | None = None
    """None leaves the stored scores as they are."""
    registered: Registered | None = None
    status: Literal["RUNNING", "FINISHED", "KILLED"] = "FINISHED"


def without_withheld(table: pl.DataFrame) -> pl.DataFrame:
    """For MLflow and DVC, which rank by a number and show no caution beside it."""
    return table.with_columns(pl.when(~pl.col("withheld").fill_null(value=False)).then(pl.col(pl.Float64)))
