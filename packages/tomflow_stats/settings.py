"""The settings of the statistics."""

from typing import Annotated

from pydantic import Field

from tomflow_core.settings import ADDED, Settings


class StatsSettings(Settings):
    confidence: float = Field(0.95, ge=0.5, lt=1)
    margin: Annotated[float, ADDED] = Field(0.05, gt=0)
    """The smallest change in a score that matters. Equivalence is tested against it."""
    detect: Annotated[float | None, ADDED] = Field(None, gt=0)
    """The effect for which the items and seeds needed are given. By default the margin."""
    power: Annotated[float, ADDED] = Field(0.8, ge=0.5, lt=1)

    @property
    def alpha(self) -> float:
        return 1 - self.confidence
