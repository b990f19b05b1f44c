"""How a replication departs from the published recipe."""

from collections.abc import Iterator
from typing import Any

from tomflow import bundle
from tomflow.settings_file import load_settings
from tomflow.study import Study


def deviations(study: Study, stand_ins: dict[str, str]) -> list[str] | None:
    """Those that the study file states, then its stand-ins, then what differs from the shipped replication."""
    if not study.stats.published or (stated := study.stats.published.deviations) is None:
        return None
    recipe = load_settings(bundle.studies()["transfer-replication"], Study)
    found = [*stated]
    found += [f"{study.benchmarks[name].source} stands in for the test {name}." for name in stand_ins]
    (published,) = recipe.models.values()
    for name, model in study.models.items():
        found += _differences(f"models.{name}", model.hashed(added=True), published.hashed(added=True))
    ours, theirs = (each.training and each.training.hashed(added=True) for each in (study, recipe))
    return [*found, *_differences("training", ours, theirs)]


def _differences(key: str, ours: Any, theirs: Any) -> Iterator[str]:
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        ours, theirs = dict(enumerate(ours)), dict(enumerate(theirs))
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in dict.fromkeys([*theirs, *ours]):
            yield from _differences(f"{key}.{name}", ours.get(name), theirs.get(name))
    elif ours != theirs:
        yield f"{key} is {_brief(ours)}, where the recipe has {_brief(theirs)}."


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_brief, value)) or "none"
    if isinstance(value, dict):
        return _brief(value.get("data") or value.get("mix") or [f"{name} {each}" for name, each in value.items()])
    return "none" if value is None else str(value)
