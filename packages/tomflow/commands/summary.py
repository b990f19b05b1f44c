"""A finished study, in the terminal: the words of the report's first screen, or its main numbers as tables."""

from collections.abc import Iterable, Iterator
from contextlib import chdir, suppress
from pathlib import Path
from textwrap import fill

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tomflow.results import Results, load_results
from tomflow.runtime import layout
from tomflow.runtime.planning import load_plan
from tomflow.runtime.publication import is_published
from tomflow_core.errors import TomflowError
from tomflow_core.metric_columns import metric_is
from tomflow_report.cautions import judge_notes, unread_notes
from tomflow_report.formatting import interval, metric_name, number, p_value
from tomflow_report.people import correction_notes, without_superseded
from tomflow_report.seeds import seed_notes
from tomflow_report.summary import Fold, Overview, Verdict, read_overview

_WIDEST = 120
_MOST_IN_FULL = 10
"""With more contrasts in all, an inconclusive claim that the page folds away has only its heading."""
_COLOURS = {"supported": "bold blue", "contradicted": "bold red"}


def print_summary(folder: Path, *, tables: bool = False) -> None:
    """A study that an earlier tomflow completed has no stored words, and gets the tables."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDEST
    if tables or not all((folder / path).is_file() for path in (layout.SUMMARY, layout.REPORT)):
        _print_tables(console, load_results(folder))
    else:
        width = min(console.width, _WIDEST) if console.is_terminal else None
        for text in _paragraphs(read_overview(folder / layout.SUMMARY), width):
            console.print(text, soft_wrap=True)
    if not _is_current(folder):
        console.print("These numbers are from an earlier run, not of the study that params.yaml now describes.")
    console.print(f"Report: {(folder / layout.REPORT).absolute()}", soft_wrap=True)


def _is_current(folder: Path) -> bool:
    with chdir(folder), suppress(TomflowError):
        return is_published(load_plan())
    return False


def _paragraphs(overview: Overview, width: int | None) -> Iterator[Text]:
    """Without a width, as in a file or a pipe, each paragraph is one line."""

    def each(texts: Iterable[str], first: str = "") -> Iterator[Text]:
        for text in texts:
            wrapped = fill(text, width or 1, initial_indent=first, subsequent_indent=" " * len(first)) if width else ""
            yield Text(wrapped or first + text)

    def verdicts(claims: Iterable[Verdict]) -> Iterator[Text]:
        for claim in claims:
            (heading,) = each([f"{claim.verdict.capitalize()}{claim.qualified}: {claim.says}"], "- ")
            heading.stylize(_COLOURS.get(claim.verdict, "bold"), 2, 2 + len(claim.verdict))
            yield heading
            if claim.is_open or claim.is_decided or sum(len(each.reasons) for each in overview.claims) <= _MOST_IN_FULL:
                yield from each([*(line.text for line in claim.reasons), *claim.cautions], "    ")

    def folded(folds: Iterable[Fold]) -> Iterator[Text]:
        for fold in folds:
            texts = [line.text for line in fold.lines] if fold.is_printed else [f"{fold.heading}: see the report."]
            yield from each(texts, "- ")

    yield Text(overview.name, "bold")
    yield from each([" ".join(overview.done)])
    yield Text("\nWhat was found", "bold")
    yield from each([overview.headline])
    yield from verdicts(claim for claim in overview.claims if claim.is_decided)
    yield from each((f"Holds (exploratory): {line.text}" for line in overview.effects), "- ")
    yield from verdicts(claim for claim in overview.claims if not claim.is_decided)
    yield from each((line.text for line in overview.others), "- ")
    yield from folded(overview.more)
    yield Text("\nHow far to trust it", "bold")
    yield from each(overview.cautions, "- ")
    yield from folded(overview.more_cautions)
    yield Text()
    yield from each([overview.key])


def _print_tables(console: Console, results: Results) -> None:
    notes = []
    if results.effects.is_empty():
        console.print(_scores(results.scores))
    else:
        coarse = without_superseded(results.effects).filter(~metric_is(lambda metric: metric.share))
        main = coarse.filter((pl.col("baseline") == pl.col("model") + ".base") | pl.col("arm").is_null())
        for (condition, baseline, arm), effects in main.group_by("condition", "baseline", "arm", maintain_order=True):
            console.print(_effects(f"{condition} against {'the untrained model' if arm else baseline}", effects))
        if "ability" in main.columns and main["ability"].is_not_null().any():
            notes.append("Ability is the part of an effect that no habit of answering explains. Its p decides claims.")
        if main["same_source"].any():
            notes.append("* Tested on the arm's own source: this shows that training worked, not that it transfers.")
        notes += ["Holm p is corrected among the claims if one declares the effect, and else among all other effects."]
        notes += seed_notes(main)
    scores = results.scores.filter(pl.col("step").is_null()) if "step" in results.scores.columns else results.scores
    notes += [*unread_notes(scores), *judge_notes(scores), *correction_notes(scores)]
    if "statement" in results.claims.columns:
        notes += results.claims["statement"].unique(maintain_order=True).to_list()
    for note in notes:
        console.print(note, soft_wrap=True)


def _table(title: str, text: list[str], numbers: list[str]) -> Table:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in text:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _effects(title: str, effects: pl.DataFrame) -> Table:
    table = _table(
        title, ["Benchmark", "Scored by"], ["Effect", "Interval", "Holm p", "Ability", "Its Holm p", "Items"]
    )
    for row in effects.iter_rows(named=True):
        table.add_row(
            row["benchmark"] + ("*" if row["same_source"] else ""),
            metric_name(row["metric"]),
            number(row["effect"], signed=True),
            interval(row["ci_low"], row["ci_high"], signed=True),
            "withheld" if row.get("withheld") else p_value(row["p_adjusted"]),
            *(
                ("", "")
                if row.get("ability") is None
                else (number(row["ability"], signed=True), p_value(row["p_moved_adjusted"]))
            ),
            str(row["n_items"]),
        )
    return table


def _scores(scores: pl.DataFrame) -> Table:
    table = _table(
        "Scores", ["Checkpoint", "Benchmark", "Scored by"], ["Score", "Interval", "By habit", "Blind rule", "Items"]
    )
    for row in scores.iter_rows(named=True):
        names = (row["checkpoint"], row["benchmark"], metric_name(row["metric"]))
        earned = ("" if row.get(name) is None else number(row[name]) for name in ("habit_score", "blind_score"))
        table.add_row(
            *names, number(row["value"]), interval(row["ci_low"], row["ci_high"]), *earned, str(row["n_items"])
        )
    return table
