"""The way in which a model was asked a benchmark. A difference between two scores holds any difference in that too."""

from collections.abc import Mapping

from pydantic import JsonValue

from tomflow_core.records import Mode

Manner = dict[str, JsonValue]
"""The settings that are not at their defaults, by name. So a setting that a later release adds is no difference."""

_ONLY_FOR: dict[str, Mode] = {
    "likelihood": "choice",
    **dict.fromkeys(("max_tokens", "samples", "temperature", "matching"), "generate"),
}


def in_mode(manner: Manner, mode: Mode | None) -> Manner:
    """Without the settings that cannot touch a score of this mode."""
    return {name: value for name, value in manner.items() if mode is None or _ONLY_FOR.get(name, mode) == mode}


def differing(one: Mapping[str, JsonValue], other: Mapping[str, JsonValue]) -> list[str]:
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))
