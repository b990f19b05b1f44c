"""The schema of `validation`: what holds by construction, and where the study's tables must show it."""

from math import isfinite
from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from tomflow_core.settings import Settings

Value = bool | int | float | str


def _is_value(given: object) -> bool:
    return isinstance(given, Value) and not (isinstance(given, float) and not isfinite(given))


def _as_list(given: object) -> list[object]:
    values = given if isinstance(given, list) else [given]
    if not values or not all(each is None or _is_value(each) for each in values):
        raise ValueError("must be a text, a number, true or false, or a list of those.")
    return values


def _as_values(given: object) -> list[object] | None:
    if given is not None and None in _as_list(given):
        raise ValueError("has an empty value. An empty cell never counts as found.")
    return None if given is None else _as_list(given)


Values = Annotated[list[Value] | None, BeforeValidator(_as_values)]


class LookUp(Settings):
    model_config = ConfigDict(serialize_by_alias=True)

    table: str
    row: dict[str, Annotated[list[Value | None], BeforeValidator(_as_list)]] = Field(default_factory=dict)
    """By column, the values that a row may have. None stands for an empty cell."""
    column: str
    is_: Values = Field(None, alias="is")
    is_not: Values = None
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _expects_one_thing(self) -> Self:
        if [bool(self.is_), bool(self.is_not), self.is_bounded].count(True) != 1:
            raise ValueError("must have one of `is`, `is_not`, `above` and `below`. Only the last two go together.")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError(f"expects a number above {self.above} and below {self.below}, and there is none.")
        return self

    @property
    def is_bounded(self) -> bool:
        return self.above is not None or self.below is not None


class Check(Settings):
    planted: str = Field(min_length=1)
    """A sentence on what holds by construction."""
    expect: list[LookUp] = Field(min_length=1)
