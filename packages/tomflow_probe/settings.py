"""How to fit a probe."""

from pydantic import Field

from tomflow_core.settings import Settings


class ProbeSettings(Settings):
    folds: int = Field(5, ge=2)
    penalty: float = Field(10.0, gt=0)
    """The strength of the L2 penalty on standardised states: the inverse of scikit-learn's C."""
    seed: int = Field(0, ge=0)
    """For the folds and the shuffled labels."""
