"""The base of every settings model."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

NOT_HASHED = "not hashed"
"""`Annotated[int, NOT_HASHED]` marks a setting that changes how a result is computed, but not the result."""
ADDED = "added"
"""Marks a setting that stays out of fingerprints at its default, so that adding it makes no result stale."""

T = TypeVar("T")


def _without_repeats(values: list[T]) -> list[T]:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice.")
    return values


DISTINCT = AfterValidator(_without_repeats)
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,49}$")]
"""Names become folders, CSV cells and MLflow keys, and need no escaping in any of them."""


class Settings(BaseModel):
    """Settings that refuse unknown keys and values of the wrong type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    def hashed(self, *, added: bool = False) -> dict[str, Any]:
        """Every setting that enters a fingerprint: all but those marked `NOT_HASHED`, or `ADDED` and unchanged.

        With `added` those are there too, which gives every setting that a result can depend on.
        """
        values = {}
        for name, field in type(self).model_fields.items():
            value = _hashed(getattr(self, name), added)
            default = ADDED in field.metadata and value == _hashed(field.get_default(call_default_factory=True), added)
            if NOT_HASHED not in field.metadata and (added or not default):
                values[field.alias or name] = value
        return values


def _hashed(value: object, added: bool) -> object:
    if isinstance(value, Settings):
        return value.hashed(added=added)
    if isinstance(value, dict):
        return {key: _hashed(inner, added) for key, inner in value.items()}
    if isinstance(value, list):
        return [_hashed(inner, added) for inner in value]
    return value
