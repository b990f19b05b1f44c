"""The base of every settings model."""

from typing import Any

from pydantic import BaseModel, ConfigDict

NOT_HASHED = "not hashed"
"""`Annotated[int, NOT_HASHED]` marks a setting that changes how a result is computed, but not the result."""
ADDED = "added"
"""Marks a setting that stays out of fingerprints at its default, so that adding it makes no result stale."""


class Settings(BaseModel):
    """Settings that refuse unknown keys and values of the wrong type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    def hashed(self) -> dict[str, Any]:
        """Every setting that enters a fingerprint: all but those marked `NOT_HASHED`, or `ADDED` and unchanged."""
        values = {}
        for name, field in type(self).model_fields.items():
            value = _hashed(getattr(self, name))
            unchanged = ADDED in field.metadata and value == _hashed(field.get_default(call_default_factory=True))
            if NOT_HASHED not in field.metadata and not unchanged:
                values[name] = value
        return values


def _hashed(value: object) -> object:
    if isinstance(value, Settings):
        return value.hashed()
    if isinstance(value, dict):
        return {key: _hashed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_hashed(inner) for inner in value]
    return value
