"""How to fit a probe, and where a push starts."""

from typing import Literal

from pydantic import Field

from tomflow_core.settings import Settings

Start = Literal["own", "mean"]
"""From an item's own state, or from the mean state of the items with its value. A model may hold one value in several
ways, such as "never left" and "came back", of which a push from the item's own state undoes only the average."""


class ProbeSettings(Settings):
    folds: int = Field(5, ge=2)
    penalty: float = Field(10.0, gt=0)
    """The strength of the L2 penalty on standardised states: the inverse of scikit-learn's C."""
    seed: int = Field(0, ge=0)
    """For the folds and the shuffled labels."""
