"""The vector that is added to a steered model's states."""

from pathlib import Path
from typing import Any

from tomflow.runtime.graph import Job
from tomflow.steps.steering.plan import StrengthFacts
from tomflow.study.probing import PUSHES, ZERO
from tomflow_core.tables import read_table
from tomflow_models.settings import Steering


def pushed(strength: Job, push: str) -> Steering | None:
    """Of a steered checkpoint."""
    if push == ZERO:
        return None
    size = strength.facts(StrengthFacts).coefficient
    return steering_of(strength.directory, PUSHES[push].direction, PUSHES[push].sign * size)


def described(strength: Job, push: str) -> dict[str, Any]:
    """The layer, the coefficient, what that rests on, and the direction."""
    table = read_table(strength.directory / "directions.parquet")
    own = table.filter(direction="contrast" if push == ZERO else PUSHES[push].direction)
    return own.select("layer", "coefficient", "basis", "unit").row(0, named=True)


def steering_of(folder: Path, direction: str, coefficient: float) -> Steering:
    """The coefficient is a share of the layer's median norm."""
    row = read_table(folder / "directions.parquet").filter(direction=direction).row(0, named=True)
    return Steering(row["layer"], tuple(coefficient * row["norm"] * each for each in row["unit"]))
