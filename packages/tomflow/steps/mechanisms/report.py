"""What the report says and shows of patching, and of the adapter by layer."""

from collections.abc import Iterator

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.mechanisms import figures
from tomflow.steps.mechanisms.tables import LEAST_GAP, LEAST_SHARE, NO_GAIN, NO_GAP, NOT_PLACED, PLACED, SPREAD, whose
from tomflow.study.schema import Study
from tomflow_report.cautions import some
from tomflow_report.content import Content, Notes, Section, Tables, split
from tomflow_report.formatting import counted, rough, rough_estimate
from tomflow_report.names import Names

_MOST_TOLD = 3
"""Of the checkpoints for which something was placed, so many get a sentence."""


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    findings, cautions = [], []
    for benchmark, rows in split(_by_condition(tables["mechanisms"]), "benchmark").items():
        test = names.benchmark(benchmark)
        if said := list(_of_patching(rows, names)):
            opening = f"Patching copies inner states between a true- and a false-belief story of {test}."
            findings.append(" ".join([opening, *said]))
        if said := list(_of_adapter(rows, _by_condition(tables["adapter_layers"]).filter(benchmark=benchmark), names)):
            findings.append(" ".join([f"What training changed was switched off and on by layer, on {test}.", *said]))
        worst = rows.sort("n_left_out").row(-1, named=True)
        if worst["n_left_out"] > worst["n_pairs"]:
            cautions.append(
                f"The mechanisms on {test} rest on {counted(worst['n_pairs'], 'pair')}, which may not be typical of "
                f"it. More were left out: {worst['left_out']}."
            )
    return Notes(findings, cautions)


def _of_patching(rows: pl.DataFrame, names: Names) -> Iterator[str]:
    placed = rows.filter(verdict=PLACED)
    for row in placed.head(_MOST_TOLD).to_dicts():
        yield (
            f"In {names.subject(row['condition'])}, which gets both stories right in {row['both_right']:.0%} of pairs, "
            f"most of what decides the answer moves from the story to the question or the last token between layers "
            f"{row['in_story_until']} and {row['out_of_story_by']} of {row['n_layers']}."
        )
        if row["at_last_token_by"] < row["n_layers"]:
            yield f"By layer {row['at_last_token_by']}, the last token alone holds most of it."
    if len(placed) > _MOST_TOLD:
        yield f"The section Mechanisms places it in {len(placed) - _MOST_TOLD} more."
    if who := _those(rows.filter(verdict=NOT_PLACED), names):
        yield f"In {who}, the answer depends on the story, but the layers that carry this could not be placed."
    if who := _those(rows.filter(verdict=NO_GAP), names):
        yield f"In {who}, the answer does not clearly follow the belief, so there is nothing to place."


def _of_adapter(rows: pl.DataFrame, bands: pl.DataFrame, names: Names) -> Iterator[str]:
    placed = rows.filter(adapter_verdict=PLACED)
    for row in placed.head(_MOST_TOLD).to_dicts():
        yield (
            f"In {names.subject(row['condition'])}, training widened the gap between the stories by "
            f"{rough(row['gain'])} in log-odds."
        )
        yield from _of_bands(bands.filter("holds_most", condition=row["condition"]))
    if len(placed) > _MOST_TOLD:
        yield f"The section Mechanisms places it in {len(placed) - _MOST_TOLD} more."
    for verdict, words in (
        (SPREAD, "the gain is spread over several bands of layers"),
        (NOT_PLACED, "there is a gain, but it could not be placed"),
        (NO_GAIN, "training gave no clear gain on the matched stories"),
    ):
        if who := _those(rows.filter(adapter_verdict=verdict), names):
            yield f"In {who}, {words}."


def _of_bands(main: pl.DataFrame) -> Iterator[str]:
    """Both shares are told, since a band without which the gain is lost may do little by itself."""
    band = main.sort(pl.max_horizontal("lost", "kept")).row(-1, named=True)
    kind = "the" if not band["last_layer"] else "layer" if band["first_layer"] == band["last_layer"] else "layers"
    lost, kept = (
        rough_estimate(band[share], band[f"{share}_ci_low"], band[f"{share}_ci_high"], signed=False)
        for share in ("lost", "kept")
    )
    yield (
        f"Without the training of {kind} {band['layers']}, a share of {lost} of that is lost. "
        f"With that training alone, {kept} is kept."
    )
    if len(main) > 1:
        yield f"Most of it is also lost without, or kept with, {counted(len(main) - 1, 'other band')} of layers."


def _those(rows: pl.DataFrame, names: Names) -> str:
    return some(map(names.subject, rows["condition"])) if len(rows) else ""


def _by_condition(table: pl.DataFrame) -> pl.DataFrame:
    """The rows over a condition's seeds, or those of its one checkpoint."""
    return table.filter(pl.col("n_seeds") == pl.col("n_seeds").max().over("condition", "benchmark"))


def section(task: Task, content: Content) -> Section | None:
    if content.tables["mechanisms"].is_empty():
        return None
    drawings, shown = {}, {name: _by_condition(content.tables[name]) for name in ("patching", "adapter_layers")}
    wholes = _by_condition(content.tables["mechanisms"])
    for name, draw, whole in (("patching", figures.patching, "gap"), ("adapter_layers", figures.adapter, "gain")):
        for benchmark, rows in split(shown[name], "benchmark").items():
            # Shares hide how large their whole is, so each title gives it.
            sizes = dict(wholes.filter(benchmark=benchmark).select("condition", whole).rows())
            panels = {
                f"{whose(content.names.applied(own).row(0, named=True))}: {whole} {rough(sizes[condition])}": own
                for condition, own in split(rows, "condition").items()
            }
            drawings[f"{name}.{benchmark}"] = draw(panels)
    left_out = content.tables["mechanisms"].drop_nulls("left_out").select("benchmark", "left_out")
    values = {
        "cells": shown["patching"].drop_nulls("p_adjusted"),
        "bands": shown["adapter_layers"].drop_nulls("lost"),
        "left_out": left_out.unique(maintain_order=True).rows(),
        "least_gap": LEAST_GAP,
        "least_share": LEAST_SHARE,
    }
    return Section(__file__, "Mechanisms", "mechanisms", values=values, drawings=drawings)
