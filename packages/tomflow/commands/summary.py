"""A finished study, in the terminal."""

from contextlib import chdir, suppress
from pathlib import Path

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table

from tomflow.results import Results, load_results
from tomflow.runtime.features import all_tables
from tomflow.runtime.graph import Plan
from tomflow.runtime.planning import load_plan
from tomflow.runtime.publication import is_published
from tomflow.steps.report.parts import notes_of
from tomflow.study.design import stand_in_notes
from tomflow_core.errors import TomflowError
from tomflow_core.metric_columns import metric_is
from tomflow_report.cautions import judge_notes, unread_notes
from tomflow_report.findings import style_findings
from tomflow_report.formatting import interval, metric_name, number, p_value
from tomflow_report.people import correction_notes, without_superseded
from tomflow_report.seeds import seed_notes
from tomflow_report.verdicts import claim_findings


def print_summary(folder: Path) -> None:
    results = load_results(folder)
    console = Console(markup=False, highlight=False)
    if not console.is_terminal:
        console.width = 120
    if results.effects.is_empty():
        console.print(_scores(results.scores))
    else:
        coarse = without_superseded(results.effects).filter(~metric_is(lambda metric: metric.share))
        untrained = coarse.filter(pl.col("baseline") == pl.col("model") + ".base")
        for (condition,), effects in untrained.group_by("condition", maintain_order=True):
            console.print(_effects(condition, effects))
        if "ability" in untrained.columns and untrained["ability"].is_not_null().any():
            console.print("Ability is the part of an effect that no habit of answering explains. Its p decides claims.")
        if untrained["same_source"].any():
            console.print("* Tested on the arm's own source: this shows that training worked, not that it transfers.")
        for note in seed_notes(untrained):
            console.print(note)
    plan = _published_plan(folder)
    for note in _notes(results, plan):
        console.print(note, soft_wrap=True)
    if not plan:
        console.print("These numbers are from an earlier run, not of the study that params.yaml now describes.")
    console.print(f"Report: {results.report}", soft_wrap=True)


def _published_plan(folder: Path) -> Plan | None:
    with chdir(folder), suppress(TomflowError):
        return plan if is_published(plan := load_plan()) else None
    return None


def _notes(results: Results, plan: Plan | None) -> list[str]:
    scores = results.scores.filter(pl.col("step").is_null()) if "step" in results.scores.columns else results.scores
    notes = [*unread_notes(scores), *judge_notes(scores), *correction_notes(scores)]
    notes += stand_in_notes(plan.study, plan.stand_ins) if plan else []
    if len(results.formats):
        notes += style_findings(results.formats)
    tables = {name: getattr(results, name) for name in all_tables()}
    for each in notes_of(tables, plan.study) if plan else ():
        notes += [*each.findings, *each.cautions]
    if len(results.claims):
        notes += [claim.statement for claim in claim_findings(tables)]
    return notes


def _table(title: str, text: list[str], numbers: list[str]) -> Table:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in text:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _effects(condition: str, effects: pl.DataFrame) -> Table:
    title = f"{condition} against the untrained model"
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
