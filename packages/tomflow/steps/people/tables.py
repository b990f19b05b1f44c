"""People's gains beside the models', and whether the two differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.labels import Label
from tomflow.runtime.task import Task
from tomflow.steps.people import published
from tomflow.steps.people.plan import PEOPLE
from tomflow.steps.stats.evidence import Evidence
from tomflow.study.claims import UNTRAINED
from tomflow_core.errors import TomflowError, suggest
from tomflow_data.table_files.blocks import column_name
from tomflow_report.cells import ABILITY_AND_HABIT, named_test, p_of, plain, rounded, with_interval
from tomflow_stats.comparison import PARTS, adjusted, columns, parts_row
from tomflow_stats.effects import Effect, weighted
from tomflow_stats.parts import parts, summed
from tomflow_stats.people import gain, tested_twice

_SCHEMA = (
    columns(pl.String, "group benchmark minus")
    | columns(pl.Float64, "gain gain_ci_low gain_ci_high")
    | columns(pl.Int64, "n_participants n_left_out")
    | columns(pl.String, "condition stage metric")
    | columns(
        pl.Float64, "change change_ci_low change_ci_high published_model difference ci_low ci_high p_value p_adjusted"
    )
    | columns(pl.Boolean, "published same_items withheld")
    | PARTS
)
TABLES = (
    Table(
        "people",
        _SCHEMA,
        {
            "Group": plain("group"),
            "Test": lambda row: named_test(row | {"metric": None}),
            "Condition": plain("condition"),
        },
        {
            "People": with_interval("gain", "gain_"),
            "n": plain("n_participants"),
            "Published model": rounded("published_model", signed=True),
            "This study": lambda row: "withheld" if row["withheld"] else with_interval("change", "change_")(row),
            "Of that, ability": ABILITY_AND_HABIT["Ability"],
            "Difference from people": lambda row: None if row["withheld"] else with_interval("difference")(row),
            "Holm p": p_of("p_adjusted"),
        },
    ),
)


@dataclass(frozen=True)
class _Gain:
    group: str
    arms: list[str]
    tests: tuple[str, ...]
    """One, or two of which the second is subtracted: is the profile of people that of models?"""
    value: float | None
    effect: Effect | None = None
    """A published mean comes without its spread, so nothing can be tested against it."""
    facts: dict[str, Any] | None = None


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    rows, scores = [], next(iter(task.tables(PEOPLE.kind, "people").values()), None)
    for each in _published(evidence) if scores is None else _measured(evidence, scores):
        low, high = each.effect.interval(evidence.stats.confidence) if each.effect else (None, None)
        row = {"group": each.group, **dict(zip(("benchmark", "minus"), each.tests, strict=False)), "gain": each.value}
        row |= {"gain_ci_low": low, "gain_ci_high": high, "published": scores is None, "same_items": False}
        row |= {"p_value": None, "withheld": False, **(each.facts or {})}
        models = [_beside(evidence, each, label) for label in evidence.trained if label.arm in each.arms]
        rows += [row | model for model in models if model] or [row]
    return {"people": adjusted(rows, _SCHEMA)}


def _profiles(tests: list[str]) -> list[tuple[str, ...]]:
    return [*((test,) for test in tests), *combinations(tests, 2)]


def _published(evidence: Evidence) -> Iterator[_Gain]:
    if beside := evidence.stats.published:
        for group, arms in beside.arms.items():
            means = {ours: published.CHILDREN[group][theirs] for theirs, ours in beside.tests.items()}
            for tests in _profiles(list(means)):
                yield _Gain(group, arms, tests, means[tests[0]] - sum(means[test] for test in tests[1:]))


def _measured(evidence: Evidence, scores: pl.DataFrame) -> Iterator[_Gain]:
    arms = _arms_by_group(evidence, set(scores["group"]))
    for (group,), rows in scores.group_by("group", maintain_order=True):
        given = {name: _in_stories(evidence, name, rows) for name in evidence.benchmarks if name in rows["benchmark"]}
        for tests in _profiles(list(given)):
            taken = [given[test] for test in tests]
            complete = sorted(set.intersection(*(tested_twice(table) for table, _ in taken)))
            gains = (gain(table, complete, source) for table, source in taken)
            effect = weighted(*zip((1, -1), gains, strict=False))
            everyone = {name for table, _ in taken for name in table["participant"]}
            facts = {"n_participants": len(complete), "n_left_out": len(everyone) - len(complete)}
            same = all(_are_the_models(evidence, test, *given[test]) for test in tests)
            yield _Gain(
                group, arms.get(column_name(group), []), tests, effect.value, effect, facts | {"same_items": same}
            )


def _arms_by_group(evidence: Evidence, groups: set[str]) -> dict[str, list[str]]:
    stats, arms = evidence.stats, {name: [name] for name in evidence.spec.arms}
    named = stats.people.groups if stats.people else {}
    if absent := [name for name in named if column_name(name) not in map(column_name, groups)]:
        raise TomflowError(
            f"params.yaml: stats.people.groups has {absent[0]}, which the file lacks. {suggest(absent[0], groups)}"
        )
    every = [*arms.items(), *(stats.published.arms.items() if stats.published else ()), *named.items()]
    return {column_name(group): chosen for group, chosen in every}


def _in_stories(evidence: Evidence, name: str, scores: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """The rows with their stories, and the source of those. Items that the models were not given stand alone."""
    rows, benchmark = scores.filter(benchmark=name), evidence.benchmarks[name]
    clusters = {item.item_id: evidence.groupings[name].clusters[item.item_id] for item in evidence.items[name]}
    if benchmark.stands_in or not set(rows["item_id"]) <= clusters.keys():
        return rows.with_columns(cluster="item_id"), f"people on {name}"
    return rows.with_columns(cluster=pl.col("item_id").replace_strict(clusters)), benchmark.origin


def _are_the_models(evidence: Evidence, name: str, rows: pl.DataFrame, source: str) -> bool:
    return source == evidence.benchmarks[name].origin and rows["item_id"].n_unique() == len(evidence.items[name])


def _beside(evidence: Evidence, people: _Gain, label: Label) -> dict[str, Any] | None:
    """None for a test on the arm's own source, or with nothing to test."""
    comparison, confidence = evidence.comparison(label, UNTRAINED), evidence.stats.confidence
    if any(evidence.same_source(comparison, name) or not evidence.leading(comparison, name) for name in people.tests):
        return None
    tests = [(name, evidence.leading(comparison, name)[0]) for name in people.tests]
    split = summed(list(zip((1, -1), (parts(*evidence.sides(comparison, *test)) for test in tests), strict=False)))
    change = split.whole
    difference = weighted((1, change), (-1, people.effect)) if people.effect else Effect([])
    gap = None if change.value is None or people.value is None else change.value - people.value
    withheld = any(evidence.withheld(*test) for test in tests)
    return {
        "condition": label.condition,
        "stage": label.stage,
        "metric": tests[0][1],
        "withheld": withheld,
        **dict(
            zip(
                ("change", "change_ci_low", "change_ci_high"), (change.value, *change.interval(confidence)), strict=True
            )
        ),
        **dict(zip(("difference", "ci_low", "ci_high"), (gap, *difference.interval(confidence)), strict=True)),
        "p_value": None if withheld else difference.p_value(),
        **parts_row(split, confidence),
        "published_model": _published_model(evidence, label, people.tests),
    }


def _published_model(evidence: Evidence, label: Label, tests: tuple[str, ...]) -> float | None:
    if not (beside := evidence.stats.published):
        return None
    for training in (training for training, arms in beside.arms.items() if label.arm in arms):
        theirs = published.LLAMA.get((training, label.stage), {})
        changes = {ours: theirs[name] for name, ours in beside.tests.items() if name in theirs}
        if set(tests) <= changes.keys():
            return changes[tests[0]] - sum(changes[test] for test in tests[1:])
    return None
