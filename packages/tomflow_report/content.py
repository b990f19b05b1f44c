"""What a report shows."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from tomflow_core.records import Item


@dataclass(frozen=True)
class DataUse:
    name: str
    purpose: str
    credit: str
    terms: str
    rows: int
    stories: int
    dropped: dict[str, int]


@dataclass(frozen=True)
class TrainingRun:
    checkpoint: str
    stage: str
    given: int
    trained: int
    tokens: int
    curves: pl.DataFrame

    @property
    def is_whole(self) -> bool:
        return self.trained == self.given


@dataclass(frozen=True)
class Content:
    name: str
    fingerprint: str
    confidence: float
    settings: dict[str, Any]
    models: dict[str, str]
    """The weights that each name stands for."""
    judge: str | None
    judge_control: dict[str, float] | None
    """The share of full marks for reference answers on their `own` items, and `swapped` between items."""
    data: list[DataUse]
    training: list[TrainingRun]
    items: dict[str, list[Item]]
    """By benchmark."""
    verdicts: dict[str, pl.DataFrame]
    """By checkpoint."""
    scores: pl.DataFrame
    breakdowns: pl.DataFrame
    effects: pl.DataFrame
    probes: pl.DataFrame
