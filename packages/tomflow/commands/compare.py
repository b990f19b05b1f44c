"""`tomflow compare`: a study's statistics, on any table of per-item scores."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl

from tomflow.commands.study_scores import ABOUT, Opened, StudyScores, open_studies, open_table
from tomflow.runtime import layout
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.spreadsheets import guarded
from tomflow_data.eval_logs import is_log
from tomflow_data.eval_logs.scores import Run, logged_scores
from tomflow_data.item_scores import EFFECT_KEY, MARK, Families
from tomflow_report.seeds import FEW_SEEDS
from tomflow_stats.comparison import (
    EFFECTS,
    INTERACTIONS,
    Row,
    adjusted,
    columns,
    corrected,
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
) -> Opened:
    """From one table, from several studies' tables, or from any number of logs."""
    runs = list(map(Run.of, arguments))
    path, alone = runs[0].path, runs == [Run(runs[0].path)]
    of_studies = not alone and all(run.path.suffix == ".parquet" and not run.path.is_dir() for run in runs)
    if not of_studies and (not alone or path.is_dir() or is_log(path)):
        return Opened(logged_scores(runs, names, metric, filter_name))
    if metric or filter_name:
        raise TomflowError(f"--metric and --filter are for logs, and {path} is none. Use --column score=NAME.")
    return open_studies(runs, names) if of_studies else open_table(path, names)


def print_comparison(
    origin: str, opened: Opened, baselines: Sequence[str], settings: StatsSettings, *, interactions: bool
) -> None:
    table, pairs = opened.table, _pairs(origin, opened, baselines)
    has_metrics, study = "metric" in table.columns, StudyScores(table) if MARK in table.columns else None
    if study:
        sides = study.scores()
    else:
        labelled = table.with_columns(source="benchmark", metric="metric" if has_metrics else pl.lit(""))
        sides = scores_by(labelled, "benchmark", "metric", "condition")
    scores: defaultdict[Test, dict[str, Scores]] = defaultdict(dict)
    for (benchmark, metric, condition), found in sides.items():
        scores[benchmark, metric][condition] = found
    if interactions:
        has_domains = "domain" in table.columns and not (study and (table["domain"] == "").all())
        domains = table.select("benchmark", domain="domain" if has_domains else "benchmark").unique(maintain_order=True)
        result = _interactions(origin, scores, pairs, dict(domains.rows()), settings, study)
    else:
        result = _effects(origin, scores, pairs, settings, study)
        if opened.families and not baselines:
            result = _corrected_as_in_the_study(result, opened.families)
    _warn(result)
    if study and "declared" not in result.columns:
        print("p_adjusted corrects for the rows printed here, so it may differ from a study's own.", file=sys.stderr)
    sys.stdout.buffer.write(guarded(result if has_metrics else result.drop("metric")).write_csv().encode())


def _pairs(origin: str, opened: Opened, baselines: Sequence[str]) -> list[tuple[str, str]]:
    conditions = opened.table["condition"].unique(maintain_order=True).to_list()
    if not conditions:
        raise TomflowError(f"{origin} has no scores. Those on private benchmarks are in {layout.PRIVATE_ITEM_SCORES}.")
    if not baselines and not opened.pairs:
        raise TomflowError(
            f"{origin}: name the condition to compare the others with, as in --baseline {conditions[0]}."
        )
    order = list[str]()
    for name in baselines:
        meant = [name] if name in conditions else opened.aliases.get(name, [])
        if not meant:
            raise TomflowError(f"{origin} has no condition {name}. {suggest(name, conditions[:50])}")
        if len(meant) > 1:
            raise TomflowError(f"Several of the studies have {name}. Say which is the baseline: {' or '.join(meant)}.")
        order += [] if meant[0] in order else meant
    # Of two baselines, the later is compared with the earlier only.
    named = [(name, base) for n, base in enumerate(order) for name in conditions if name not in order[: n + 1]]
    return named if baselines else list(opened.pairs)


def _effects(
    origin: str,
    scores: Mapping[Test, Mapping[str, Scores]],
    pairs: list[tuple[str, str]],
    settings: StatsSettings,
    study: StudyScores | None,
) -> pl.DataFrame:
    rows = []
    for (benchmark, metric), test in scores.items():
        place = f"{benchmark} ({metric})" if metric else benchmark
        if not any(condition in test for condition, _ in pairs):
            print(f"Only the baseline has scores on {place}, so nothing is compared there.", file=sys.stderr)
        for condition, baseline in (pair for pair in pairs if pair[0] in test):
            if baseline not in test:
                print(f"{baseline} has no scores on {place}, so {condition} is not compared there.", file=sys.stderr)
                continue
            row: Row = {"benchmark": benchmark, "metric": metric, "condition": condition, "baseline": baseline}
            with _naming(f"{origin}: {condition} against {baseline} on {benchmark}"):
                row |= effect_row(test[condition], test[baseline], settings)
            if study:
                untrained = test[condition].seeds == test[baseline].seeds == ("",)
                row |= study.about(benchmark, metric, condition, baseline) | ({"n_seeds": None} if untrained else {})
            rows.append(row)
    if all(row["effect"] is None for row in rows):
        raise TomflowError(f"{origin}: no item has a score both in the baseline and in another condition.")
    return adjusted(rows, EFFECTS | columns(pl.String, "metric") | (ABOUT if study else {}))


def _corrected_as_in_the_study(effects: pl.DataFrame, families: Families) -> pl.DataFrame:
    declared = [key in families.declared for key in effects.select(EFFECT_KEY).rows()]
    tests = [*zip(declared, effects["p_value"], strict=True), *families.elsewhere]
    found = corrected([{"declared": family, "p_value": p} for family, p in tests], "p_value", by="declared")
    return effects.with_columns(p_adjusted=found.head(len(effects)), declared=pl.Series(declared))


def _interactions(
    origin: str,
    scores: Mapping[Test, Mapping[str, Scores]],
    pairs: list[tuple[str, str]],
    domain_of: Mapping[str, str],
    settings: StatsSettings,
    study: StudyScores | None,
) -> pl.DataFrame:
    """As in a study, a test on an arm's own source is left out, and so is one whose judge is not trusted."""
    rows = []
    for metric in dict.fromkeys(metric for _, metric in scores):
        for condition, baseline in pairs:
            domains = defaultdict(list)
            for (benchmark, measured), test in scores.items():
                if measured == metric and domain_of[benchmark] and {condition, baseline} <= test.keys():
                    about = study.about(benchmark, metric, condition, baseline) if study else {}
                    if not (about.get("same_source") or about.get("withheld")):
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
    if "withheld" in result.columns:
        notes["rest on a judge that is not trusted, and are not tested: see withheld"] = pl.col("withheld")
        notes["are on an arm's own source, and show no transfer: see same_source"] = pl.col("same_source")
        notes["are between conditions that were asked or judged in different ways: see asked_differently"] = pl.col(
            "asked_differently"
        ).is_not_null()
        notes["are between checkpoints without seeds, and say nothing of how they were trained"] = pl.col(
            "n_seeds"
        ).is_null()
    for note, rows in notes.items():
        if count := len(result.filter(rows)):
            print(f"{count} of {len(result)} rows {note}.", file=sys.stderr)
