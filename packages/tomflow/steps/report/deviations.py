"""How a replication departs from the published recipe."""

from collections.abc import Iterator
from typing import Any

from tomflow.runtime import bundle
from tomflow.study.recipes import changes
from tomflow.study.schema import Study
from tomflow.study.settings_file import load_settings
from tomflow.study.sweeps import SWEEPABLE
from tomflow.study.training import Training

_NO_PART_OF_THE_RECIPE = ("stand_in", "domain", "private", "columns", "breakdowns")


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
    tests = {name: entry.stand_in or entry if name in stand_ins else entry for name, entry in recipe.benchmarks.items()}
    ours, theirs = (each.hashed(added=True) for each in (study, recipe.model_copy(update={"benchmarks": tests})))
    for entry in (*ours["benchmarks"].values(), *theirs["benchmarks"].values()):
        for key in _NO_PART_OF_THE_RECIPE:
            del entry[key]
    for arm in (arm for each in (ours, theirs) if each["training"] for arm in each["training"]["arms"].values()):
        del arm["settings"]
    if study.training and (sweep := study.training.sweep):
        del ours["training"]["sweep"]
        for part in SWEEPABLE:
            for key, values in getattr(sweep, part).items():
                ours["training"][part][key] = f"chosen by a sweep among {_brief(values)}"
    if study.training and recipe.training:
        found += _of_arms(study.training, recipe.training)
    for part in ("training", "benchmarks", "inference", "grading"):
        found += _differences(part, ours[part], theirs[part])
    return found


def _of_arms(ours: Training, theirs: Training) -> Iterator[str]:
    """Of the settings that an arm has of its own. Those of the whole study are listed once."""
    for arm in ours.arms:
        own = {change.key for change in changes(ours.recipe(arm), ours.shared)}
        for key, value, published in changes(ours.recipe(arm), theirs.shared):
            if key in own:
                yield f"The arm {arm}'s {key} is {_brief(value)}, where the recipe has {_brief(published)}."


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
        return _brief(
            value.get("data")
            or value.get("mix")
            or value.get("source")
            or [f"{name} {each}" for name, each in value.items()]
        )
    return "none" if value is None else str(value)
