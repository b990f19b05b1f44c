"""`tomflow compare`: a study's statistics, on any table of per-item scores."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl

from tomflow_core.errors import TomflowError, suggest
from tomflow_core.spreadsheets import guarded
from tomflow_data.eval_logs import is_log
from tomflow_data.eval_logs.scores import Run, logged_scores
from tomflow_data.score_table import read_scores
from tomflow_report.seeds import FEW_SEEDS
from tomflow_stats.comparison import (
    EFFECTS,
    INTERACTIONS,
    adjusted,
    columns,
    effect_row,
    interaction_rows,
    interaction_table,
)
from tomflow_stats.pairing import Scores, scores_by
from tomflow_stats.settings import StatsSettings

Test = tuple[str, str]
"""A benchmark and a metric."""


def open_scores(
    arguments: Sequence[str], names: Mapping[str, str], metric: str | None, filter_name: str | None
) -> pl.DataFrame:
    """From one table, or from any number of logs."""
    runs = list(map(Run.of, arguments))
    path = runs[0].path
    if runs != [Run(path)] or path.is_dir() or is_log(path):
        return logged_scores(runs, names, metric, filter_name)
    if metric or filter_name:
        raise TomflowError(f"--metric and --filter are for logs, and {path} is none. Use --column score=NAME.")
    return read_scores(path, names)


def print_comparison(
    origin: str, table: pl.DataFrame, baselines: Sequence[str], settings: StatsSettings, *, interactions: bool
) -> None:
    conditions = table["condition"].unique(maintain_order=True).to_list()
    for name in baselines:
        if name not in conditions:
            raise TomflowError(f"{origin} has no condition {name}. {suggest(name, conditions[:50])}")
    has_metrics = "metric" in table.columns
    labelled = table.with_columns(source="benchmark", metric="metric" if has_metrics else pl.lit(""))
    scores: defaultdict[Test, dict[str, Scores]] = defaultdict(dict)
    for (benchmark, metric, condition), found in scores_by(labelled, "benchmark", "metric", "condition").items():
        scores[benchmark, metric][condition] = found
    # Of two baselines, the later is compared with the earlier only.
    order = list(dict.fromkeys(baselines))
    pairs = [(name, base) for n, base in enumerate(order) for name in conditions if name not in order[: n + 1]]
    if interactions:
        domains = table.select("benchmark", domain="domain" if "domain" in table.columns else "benchmark").unique()
        result = _interactions(origin, scores, pairs, dict(domains.rows()), settings)
    else:
        result = _effects(origin, scores, pairs, settings)
    _warn(result)
    sys.stdout.buffer.write(guarded(result if has_metrics else result.drop("metric")).write_csv().encode())


def _effects(
    origin: str, scores: Mapping[Test, Mapping[str, Scores]], pairs: list[tuple[str, str]], settings: StatsSettings
) -> pl.DataFrame:
    rows = []
    for (benchmark, metric), test in scores.items():
        if not any(condition in test for condition, _ in pairs):
            print(f"Only the baseline has scores on {benchmark}, so nothing is compared there.", file=sys.stderr)
        for condition, baseline in (pair for pair in pairs if pair[0] in test):
            if baseline not in test:
                print(
                    f"{baseline} has no scores on {benchmark}, so {condition} is not compared there.", file=sys.stderr
                )
                continue
            names = {"benchmark": benchmark, "metric": metric, "condition": condition, "baseline": baseline}
            with _naming(f"{origin}: {condition} against {baseline} on {benchmark}"):
                rows.append(names | effect_row(test[condition], test[baseline], settings))
    if all(row["effect"] is None for row in rows):
        raise TomflowError(f"{origin}: no item has a score both in the baseline and in another condition.")
    return adjusted(rows, EFFECTS | columns(pl.String, "metric"))


def _interactions(
    origin: str,
    scores: Mapping[Test, Mapping[str, Scores]],
    pairs: list[tuple[str, str]],
    domain_of: Mapping[str, str],
    settings: StatsSettings,
) -> pl.DataFrame:
    rows = []
    for metric in dict.fromkeys(metric for _, metric in scores):
        for condition, baseline in pairs:
            domains = defaultdict(list)
            for (benchmark, measured), test in scores.items():
                if measured == metric and domain_of[benchmark] and {condition, baseline} <= test.keys():
                    domains[domain_of[benchmark]].append((test[condition], test[baseline]))
            names = {"condition": condition, "baseline": baseline, "metric": metric}
            with _naming(f"{origin}: {condition} against {baseline}"):
                rows += [names | row for row in interaction_rows(domains, settings.confidence)]
    if not rows:
        raise TomflowError(
            f"{origin}: an interaction needs two conditions with scores in two domains, or on two benchmarks."
        )
    return interaction_table(rows, INTERACTIONS | columns(pl.String, "metric"), settings.alpha)


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except TomflowError as error:
        raise TomflowError(f"{place}. {error}") from None


def _warn(result: pl.DataFrame) -> None:
    notes = {
        **{f"rest on {few.name}: {few.doubt}": pl.col("n_seeds") == n for n, few in FEW_SEEDS.items()},
        "have no interval, for want of two stories, of a spread to standardise by or of log-odds": pl.col(
            "ci_low"
        ).is_null(),
    }
    if "n_unpaired" in result.columns:
        notes["leave out items that lack a score on one side or in one seed: see n_unpaired"] = pl.col("n_unpaired") > 0
    for note, rows in notes.items():
        if count := len(result.filter(rows)):
            print(f"{count} of {len(result)} rows {note}.", file=sys.stderr)
