"""The settings of the statistics."""

from pydantic import Field

from tomflow_core.settings import Settings


class StatsSettings(Settings):
    confidence: float = Field(0.95, ge=0.5, lt=1)
