"""A study file with every seed replaced, also those that it leaves at their defaults."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from tomflow.study.entries import BenchmarkEntry
from tomflow.study.schema import Study
from tomflow.study.settings_file import validated

STRIDE = 1000
"""Run N adds N times this to each seed. So seeds that were equal stay equal, and run 0 is the file itself."""
IN_A_NAME = re.compile(r"(?<=\.seed)\d+\b")

Place = tuple[str | int, ...]


def reseeded(given: dict[str, Any], run: int) -> dict[str, Any]:
    offset, study = run * STRIDE, validated("The study", Study, given)
    # Through JSON, so that the parts which YAML's aliases share become separate.
    params: dict[str, Any] = json.loads(IN_A_NAME.sub(lambda old: str(int(old[0]) + offset), json.dumps(given)))
    for place, seed in seeds_of(study):
        _put(params, place, _shifted(seed, offset))
    for check in params.get("validation", {}).values():
        for row in (look_up.get("row", {}) for look_up in check["expect"]):
            if "seed" in row:
                row["seed"] = _shifted(row["seed"], offset)
    return params


def seeds_of(settings: object, place: Place = ()) -> Iterator[tuple[Place, int | list[int]]]:
    """Every setting that has the word in its name, so that a new one is not missed."""
    if isinstance(settings, BaseModel):
        for name, value in settings:
            if name == "seed" and isinstance(settings, BenchmarkEntry) and settings.search:
                continue  # It may have none but its search's.
            if {"seed", "seeds"} & set(name.split("_")):
                yield (*place, name), value
            else:
                yield from seeds_of(value, (*place, name))
    elif isinstance(settings, dict | list):
        for key, value in settings.items() if isinstance(settings, dict) else enumerate(settings):
            yield from seeds_of(value, (*place, key))


def _shifted(seed: Any, offset: int) -> Any:
    if isinstance(seed, list):
        return [_shifted(each, offset) for each in seed]
    return None if seed is None else seed + offset


def _put(params: Any, place: Place, value: object) -> None:
    *parents, last = place
    for key in parents:
        if isinstance(params, dict) and params.get(key) is None:
            params[key] = {}
        params = params[key]
    params[last] = value
