"""What a benchmark's scores are read against: guessing, and published scores."""

import re
from collections.abc import Sequence
from typing import get_args

import polars as pl

from tomflow_benchmarks.baselines import baselines
from tomflow_benchmarks.benchmark import Benchmark
from tomflow_benchmarks.locating import rules_of
from tomflow_benchmarks.scoring import EXACT, GENERIC, GOLD_SHARE, READ
from tomflow_benchmarks.settings import BenchmarkSettings
from tomflow_core.records import Grader, Item
from tomflow_report.people import CORRECTED, PEOPLE
from tomflow_report.wording import BLIND_RULE

_SCHEMA = {
    **dict.fromkeys(["benchmark", "metric", "who", "items"], pl.String),
    "value": pl.Float64,
    "source": pl.String,
}


def references(name: str, entry: BenchmarkSettings, items: Sequence[Item], scores: pl.DataFrame) -> pl.DataFrame:
    """A guess has no `source`. `items` names what a published score is for, if that is not what the study asks."""
    benchmark, rows = rules_of(entry.source, entry.protocol), list[tuple[object, ...]]()
    blind = baselines(items, benchmark.average, shuffled=bool(entry.shuffles))
    own = benchmark.baselines(items, entry) if benchmark.baselines else {}
    asked = {(tag, value) for tag, values in entry.where.items() for value in values}
    for metric in _measured(scores):
        # In a file with both kinds of item, the free answers are not the ones that can be guessed.
        guessed = {} if metric.endswith("_score") and not entry.grader else blind.get(_stem(metric), {})
        values = own.get(metric.rpartition("_")[0], guessed)
        learned, chance = scores.filter(metric=metric).select(pl.col("blind_score", "chance").max()).row(0)
        found = {who: value for who, value in (("Chance", chance), (BLIND_RULE, learned)) if value is not None}
        rows += [(name, metric, who, None, value, None) for who, value in (found | dict(values)).items()]
        for each in benchmark.references:
            if each.metric == _stem(metric):
                part = ": ".join(each.where) if each.where else "the whole benchmark"
                same = asked == ({each.where} if each.where else set())
                rows.append((name, metric, each.who, None if same else part, each.value, each.source))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def headline(benchmark: Benchmark, scores: pl.DataFrame) -> list[str]:
    """The metrics to rank by. A corrected score takes the place of people's, and of the judge's if every checkpoint
    has one."""
    measured, partial = _measured(scores), set(scores.filter(pl.col("value").is_null())["metric"])
    own = [m for m in measured if not m.startswith(("no_story_", "single_order_")) and GOLD_SHARE not in m]
    if READ in map(_stem, own):
        # Strict matching rewards a terse model, so it only stands beside the reading.
        own = [metric for metric in own if _stem(metric) != EXACT]
    leading = (
        [metric for metric in own if _stem(metric) in benchmark.headline]
        or [metric for metric in own if _stem(metric) in GENERIC]
        or own
    )
    leading = [metric for metric in leading if not metric.startswith(f"{PEOPLE}_")]
    corrected = {_stem(metric): metric for metric in leading if metric.startswith(f"{CORRECTED}_")}
    judged = [
        metric
        for metric in leading
        if corrected.get(_stem(metric), metric) != metric
        and (metric.endswith("_score") or _stem(metric) not in GENERIC)
    ]
    return [m for m in leading if m not in judged] + [m for m in judged if corrected[_stem(m)] in partial]


def _measured(scores: pl.DataFrame) -> list[str]:
    return scores["metric"].unique(maintain_order=True).to_list()


def _stem(metric: str) -> str:
    """What is measured, whoever scores it and however it is asked."""
    if metric in (f"{scorer}_score" for scorer in (*get_args(Grader), PEOPLE, CORRECTED)):
        return "accuracy"
    return re.sub(rf"^{PEOPLE}_|^{CORRECTED}_|^planned_|_(?:likelihood|generation)$", "", metric)
