"""A finished study, in the terminal."""

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table

from tomflow.results import Results
from tomflow_report.wording import interval, metric_name, number, p_value, unread_notes


def print_summary(results: Results) -> None:
    console = Console(markup=False, highlight=False)
    if not console.is_terminal:
        console.width = 120
    if results.effects.is_empty():
        console.print(_scores(results.scores))
    else:
        untrained = results.effects.filter(pl.col("baseline") == pl.col("model") + ".base")
        for (condition,), effects in untrained.group_by("condition", maintain_order=True):
            console.print(_effects(condition, effects))
        if untrained["same_source"].any():
            console.print("* Tested on the arm's own source: this shows that training worked, not that it transfers.")
        if untrained["n_seeds"].max() == 1:
            console.print("One seed: the intervals cover the sampling of stories, not the variation between seeds.")
    for note in unread_notes(results.scores):
        console.print(note)
    if "rubric_score" in results.scores["metric"]:
        console.print("The judge has not been calibrated against people. The report says how it did on a control.")
    console.print(f"Report: {results.report}", soft_wrap=True)


def _table(title: str, text: list[str], numbers: list[str]) -> Table:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in text:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _effects(condition: str, effects: pl.DataFrame) -> Table:
    title = f"{condition} against the untrained model"
    table = _table(title, ["Benchmark", "Scored by"], ["Effect", "Interval", "Holm p", "Items"])
    for row in effects.iter_rows(named=True):
        table.add_row(
            row["benchmark"] + ("*" if row["same_source"] else ""),
            metric_name(row["metric"]),
            number(row["effect"], signed=True),
            interval(row["ci_low"], row["ci_high"], signed=True),
            p_value(row["p_adjusted"]),
            str(row["n_items"]),
        )
    return table


def _scores(scores: pl.DataFrame) -> Table:
    table = _table("Scores", ["Checkpoint", "Benchmark", "Scored by"], ["Score", "Interval", "Items"])
    for row in scores.iter_rows(named=True):
        names = (row["checkpoint"], row["benchmark"], metric_name(row["metric"]))
        table.add_row(*names, number(row["value"]), interval(row["ci_low"], row["ci_high"]), str(row["n_items"]))
    return table
