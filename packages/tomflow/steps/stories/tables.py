"""How many calls each strategy of a search needed for a failure, and what kinds of question it found."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.stats.evidence import Evidence
from tomflow.steps.stories.plan import CALLS, SEARCH, SearchSpec
from tomflow_core.tables import read_records
from tomflow_report.cells import Cell, plain, rounded, with_interval
from tomflow_stats.comparison import Row, columns, estimate_cells, with_intervals
from tomflow_stats.intervals import mean_score
from tomflow_synth.stories import search as searching
from tomflow_synth.stories.search import Call
from tomflow_synth.stories.spaces import SPACES

VERDICTS = FASTER, SLOWER, UNCLEAR, NO_FAILURES, AT_CHANCE = "faster", "slower", "unclear", "no failures", "at chance"
STRATEGIES = {searching.SEARCH: "A*", searching.RANDOM: "Random"}
_SEARCHES = (
    columns(pl.String, "benchmark checkpoint verdict")
    | with_intervals("search_rate random_rate difference")
    | columns(pl.Float64, "search_calls_per_failure random_calls_per_failure")
    | columns(pl.Int64, "n_search_failures n_search_calls n_random_failures n_random_calls n_clusters")
    | with_intervals("accuracy")
    | columns(pl.Float64, "chance")
)
_FAILURES = (
    columns(pl.String, "benchmark checkpoint strategy tag level")
    | with_intervals("share error_rate")
    | columns(pl.Int64, "n_wrong n_calls")
)


def _tally(strategy: str) -> Cell:
    return lambda row: f"{row[f'n_{strategy}_failures']} in {row[f'n_{strategy}_calls']}"


def _share(name: str) -> Cell:
    return with_interval(name, f"{name}_", signed=False)


_TEST = {"Test": plain("benchmark"), "Checkpoint": plain("checkpoint")}
TABLES = (
    Table(
        "searches",
        _SEARCHES,
        _TEST | {"A* is": plain("verdict")},
        {f"{name}: failures in calls": _tally(strategy) for strategy, name in STRATEGIES.items()}
        | {f"{name}: per call": _share(f"{strategy}_rate") for strategy, name in STRATEGIES.items()}
        | {"Difference": with_interval("difference", "difference_"), "Accuracy": rounded("accuracy")},
        words={"verdict": VERDICTS},
    ),
    Table(
        "search_failures",
        _FAILURES,
        _TEST
        | {
            "Search": lambda row: STRATEGIES[row["strategy"]],
            "Questions with": lambda row: f"{row['tag']}: {row['level']}",
        },
        {
            "Calls": plain("n_calls"),
            "Wrong": plain("n_wrong"),
            "Error rate": _share("error_rate"),
            "Share of the wrong answers": _share("share"),
        },
        words={"strategy": tuple(STRATEGIES)},
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    searches, failures, confidence = list[Row](), list[Row](), evidence.stats.confidence
    for name, job in task.sources(SEARCH.kind).items():
        if (spec := job.spec(SearchSpec)).search.goal == "failure":
            calls, names = read_records(job.directory / CALLS, Call), {"benchmark": name, "checkpoint": spec.against}
            searches.append(names | compared(calls, confidence))
            failures += [names | row for row in described(calls, SPACES[spec.source].tags, confidence)]
    return {
        "searches": pl.DataFrame(searches, schema=_SEARCHES),
        "search_failures": pl.DataFrame(failures, schema=_FAILURES),
    }


def compared(calls: Sequence[Call], confidence: float) -> Row:
    """The interval of the difference is Newcombe's (1998), which holds also where a strategy found no failure."""
    row: Row = {"n_clusters": len({call.slot for call in calls})}
    for strategy in STRATEGIES:
        row |= _rate(strategy, [call for call in calls if call.strategy == strategy], confidence)
    drawn = [call for call in calls if call.strategy == searching.RANDOM]
    accuracy = mean_score([call.right for call in drawn], [call.slot for call in drawn], confidence)
    row |= estimate_cells("accuracy", accuracy) | {"chance": fmean(1 / call.options for call in drawn)}
    row["difference"] = row["search_rate"] - row["random_rate"]
    for end, opposite, sign in (("low", "high", -1), ("high", "low", 1)) if row["n_clusters"] > 1 else ():
        reaches = (
            row[f"{name}_ci_{side}"] - row[name] for name, side in (("search_rate", end), ("random_rate", opposite))
        )
        row[f"difference_ci_{end}"] = row["difference"] + sign * math.hypot(*reaches)
    return row | {"verdict": _verdict(row)}


def described(calls: Sequence[Call], tags: Sequence[str], confidence: float) -> Iterator[Row]:
    """Each level that either strategy asked has a row for both."""
    for strategy in STRATEGIES:
        own = [call for call in calls if call.strategy == strategy]
        wrong = [call for call in own if not call.right]
        for tag, level in ((tag, level) for tag in tags for level in sorted({call.tags[tag] for call in calls})):
            asked = [call for call in own if call.tags[tag] == level]
            errors = [not call.right for call in asked]
            share = mean_score([call.tags[tag] == level for call in wrong], [call.slot for call in wrong], confidence)
            yield (
                {"strategy": strategy, "tag": tag, "level": level, "n_wrong": sum(errors), "n_calls": len(asked)}
                | estimate_cells("share", share)
                | estimate_cells("error_rate", mean_score(errors, [call.slot for call in asked], confidence))
            )


def _rate(strategy: str, calls: Sequence[Call], confidence: float) -> Row:
    """A story is one failure, however many of its questions were wrong. All have the same number."""
    failed = {(call.slot, call.attempt) for call in calls if not call.right}
    stories = list(dict.fromkeys((call.slot, call.attempt) for call in calls))
    by_story = mean_score([story in failed for story in stories], [slot for slot, _ in stories], confidence)
    by_call = {
        name: None if value is None else value * len(stories) / len(calls)
        for name, value in estimate_cells(f"{strategy}_rate", by_story).items()
    }
    return by_call | {
        f"{strategy}_calls_per_failure": len(calls) / len(failed) if failed else None,
        f"n_{strategy}_failures": len(failed),
        f"n_{strategy}_calls": len(calls),
    }


def _verdict(row: Row) -> str:
    """A model that guesses has quirks that a search can learn, but no ability whose limits they would show."""
    if not row["n_search_failures"] + row["n_random_failures"]:
        return NO_FAILURES
    if row["n_clusters"] < 2:
        return UNCLEAR
    if row["accuracy_ci_low"] <= row["chance"]:
        return AT_CHANCE
    return FASTER if row["difference_ci_low"] > 0 else SLOWER if row["difference_ci_high"] < 0 else UNCLEAR
