"""The settings of steering along a probed label."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from tomflow_core.settings import DISTINCT, Settings
from tomflow_probe.settings import Start

_Count = Annotated[int, Field(ge=1)]
_Value = Annotated[str, BeforeValidator(lambda value: str(value).lower() if isinstance(value, int) else value)]
"""Tags are text, but YAML reads `2` as a number and `false` as a boolean."""


def _is_count_or_question(given: object) -> object:
    if given != "question" and not (type(given) is int and given >= 1):
        raise ValueError(f"is {given!r}, and must be `question` or a whole number from 1.")
    return given


_Tokens = Annotated[_Count | Literal["question"], BeforeValidator(_is_count_or_question)]


class Pushing(Settings):
    values: Annotated[list[_Value], DISTINCT, Field(min_length=2, max_length=2)] | None = None
    """The two values to steer between, if the label has more."""
    layers: Annotated[list[_Count], DISTINCT, Field(min_length=1)] | None = None
    """Those to choose from. By default all, or ten that are spread evenly."""
    tokens: Annotated[list[_Tokens], DISTINCT] = Field([1, "question"], min_length=1)
    """How many of the prompt's last tokens are pushed, or all from the question on. One of these is chosen too."""
    starts: Annotated[list[Start], DISTINCT] = Field(["own", "mean"], min_length=1)
    strengths: Annotated[list[Annotated[float, Field(gt=0)]], DISTINCT] = Field([1.0, 2.0], min_length=1)
    """Likewise, as multiples of the distance between the two values' mean states."""
    stories: int = Field(100, ge=4)
    """The most that are used. Half give the direction, and half are held out."""
    choosing_stories: int = Field(16, ge=1)
    """How many of the first half every choice is tried on."""
    random_directions: int = Field(20, ge=2)
    tuning_steps: int = Field(24, ge=0)
    """For turning the direction by gradient, where the difference of means flips too few. 0 never does."""
    seed: int = Field(0, ge=0)


class SteerAlong(Pushing):
    checkpoints: Annotated[list[str], DISTINCT, Field(min_length=1)] | None = None
    """By name. Without its seed, a name stands for every seed. By default those that are probed."""
