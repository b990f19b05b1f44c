"""The figures of effects. Their tables hold display names, and `stage` in words."""

import textwrap
from itertools import cycle, product
from math import ceil
from typing import Any

import matplotlib as mpl
import polars as pl
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from tomflow_core.metrics import Metric
from tomflow_report.drawing import (
    COLOURS,
    DASHES,
    GREY,
    MARKERS,
    PANELS_IN_A_ROW,
    Drawing,
    Mark,
    add_key,
    draw_marks,
    drawn,
    key_to,
    label_rows,
    on_two_lines,
    panels,
    styled,
)
from tomflow_report.formatting import metric_name, number

_HATCH: dict[str, Any] = {"hatch": "///", "hatchcolor": "#111827", "hatch_linewidth": 1.1}
"""Darker by far than any cell."""
_CELLS_ACROSS = 7
_OWN_SOURCE = "Hollow: same source as the training data"


@styled
def forest(effects: pl.DataFrame, margin: float, label: str = "Change in score") -> Drawing:
    """Effects against one kind of baseline: a panel for each `arm`, and a row for each test."""
    tests = effects.select("benchmark", "metric").unique(maintain_order=True).rows()
    stages = effects["stage"].unique(maintain_order=True).to_list()
    arms = effects.partition_by("arm", as_dict=True)
    figure, axes = panels(len(arms), 0.85 + 0.32 * len(tests), margin=0.25, in_a_row=_across(len(arms)))
    for panel, ((arm,), rows) in zip(axes, arms.items(), strict=True):
        label_rows(panel, [_test(*test) for test in tests])
        for side in (-margin, margin):
            panel.axvline(side, color=GREY, linewidth=0.7, linestyle=":")
        own = rows["stage"].unique(maintain_order=True).to_list()
        marks = []
        for row in rows.drop_nulls("effect").iter_rows(named=True):
            stage, offset = stages.index(row["stage"]), own.index(row["stage"]) - (len(own) - 1) / 2
            height = tests.index((row["benchmark"], row["metric"])) + offset * min(0.34, 0.8 / len(own))
            marks.append(Mark(height, row["effect"], row["ci_low"], row["ci_high"], stage, row["same_source"]))
        draw_marks(panel, marks)
        panel.set(title=arm, xlabel=label)
    keys = [key_to(style, stage) for style, stage in enumerate(stages) if stage]
    keys.append(Line2D([], [], color=GREY, linewidth=0.9, linestyle=":", label=f"±{margin:g}, the least that matters"))
    if effects["same_source"].any():
        keys.append(Line2D([], [], color=GREY, marker="o", markerfacecolor="white", linestyle="", label=_OWN_SOURCE))
    add_key(figure, keys)
    return drawn(figure)


@styled
def parts(effects: pl.DataFrame) -> Drawing:
    """One model's effects as ability and habit: a panel for each condition, and a row for each test."""
    tests = effects.select("benchmark", "metric").unique(maintain_order=True).rows()
    conditions = effects.partition_by("arm", "stage", as_dict=True)
    across = _across(len(conditions))
    figure, axes = panels(len(conditions), 0.85 + 0.32 * len(tests), margin=0.25, in_a_row=across)
    for panel, ((arm, stage), rows) in zip(axes, conditions.items(), strict=True):
        label_rows(panel, [_test(*test) for test in tests])
        marks = []
        for row, (style, part) in product(rows.iter_rows(named=True), enumerate(("ability", "habit"))):
            height = tests.index((row["benchmark"], row["metric"])) + 0.34 * (style - 0.5)
            low, high = row[f"{part}_ci_low"], row[f"{part}_ci_high"]
            marks.append(Mark(height, row[part], low, high, style, row["same_source"]))
        draw_marks(panel, marks)
        panel.set(title=f"{arm} ({stage})", xlabel="Change in score")
    keys = [key_to(0, "Ability"), key_to(1, "Habit")]
    if effects["same_source"].any():
        keys.append(Line2D([], [], color=GREY, marker="o", markerfacecolor="white", linestyle="", label=_OWN_SOURCE))
    add_key(figure, keys)
    return drawn(figure)


@styled
def matrix(effects: pl.DataFrame, alpha: float) -> Drawing:
    """One model's tests by its conditions. Each cell gives its number, so the shade only leads the eye."""
    tests = effects.select("benchmark", "metric").unique(maintain_order=True).rows()
    conditions = effects.select("arm", "stage").unique(maintain_order=True).rows()
    across = ceil(len(conditions) / ceil(len(conditions) / _CELLS_ACROSS))
    letters = min(84 // across, 28)
    headings = [f"{textwrap.fill(arm, letters, break_long_words=True)}\n({stage})" for arm, stage in conditions]
    height = 0.2 + 0.16 * (1 + max(heading.count("\n") for heading in headings)) + 0.34 * len(tests)
    figure, axes = panels(ceil(len(conditions) / across), height, share=False, margin=0.25, in_a_row=1)
    largest = max(0.1, *effects["effect"].fill_null(0).abs())
    for row in effects.drop_nulls("effect").iter_rows(named=True):
        place, x = divmod(conditions.index((row["arm"], row["stage"])), across)
        y = tests.index((row["benchmark"], row["metric"]))
        gain = -row["effect"] if Metric.named(row["metric"]).lower_is_better else row["effect"]
        shade = mpl.colormaps["RdBu"](0.5 + 0.25 * gain / largest)
        marks = _HATCH if row["same_source"] else {}
        cell = Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=shade, edgecolor="white", linewidth=2, **marks)
        axes[place].add_artist(cell).set_in_layout(False)
        clear, shifted = (row[p] is not None and row[p] < alpha for p in ("p_moved_adjusted", "p_adjusted"))
        text = number(row["effect"], signed=True) + ("*" if clear else "\N{DEGREE SIGN}" if shifted else "")
        box = {"facecolor": "white", "linewidth": 0, "pad": 3.5} if marks else None
        weight = "bold" if clear else "normal"
        axes[place].text(x, y, text, ha="center", va="center", weight=weight, bbox=box, in_layout=False)
    for place, panel in enumerate(axes):
        own = headings[place * across : (place + 1) * across]
        panel.set_xticks(range(len(own)), own)
        panel.set_yticks(range(len(tests)), [on_two_lines(_test(*test)) for test in tests], linespacing=1)
        panel.set(xlim=(-0.5, across - 0.5), ylim=(len(tests) - 0.5, -0.5))
        panel.tick_params(length=0, labeltop=True, labelbottom=False)
        panel.spines[:].set_visible(False)
    if effects["same_source"].any():
        add_key(figure, [Patch(facecolor="white", label="Same source as the training data: not transfer", **_HATCH)])
    return drawn(figure)


@styled
def learning(curves: pl.DataFrame) -> Drawing:
    """One model's change from its untrained self, by step: a panel for each test and stage."""
    followed = curves.filter(~pl.col("final").all().over("stage"))
    parts = followed.drop_nulls("effect").partition_by("stage", "benchmark", "metric", as_dict=True)
    arms = curves["arm"].unique(maintain_order=True).to_list()
    styles = dict(zip(arms, zip(cycle(COLOURS), cycle(DASHES), cycle(MARKERS)), strict=False))
    figure, axes = panels(len(parts), 2.8, share=False, margin=0.3, in_a_row=_across(len(parts)))
    for panel, ((stage, benchmark, metric), rows) in zip(axes, parts.items(), strict=True):
        panel.axhline(0, color=GREY, linewidth=0.8)
        for (arm,), points in rows.sort("steps_trained").partition_by("arm", as_dict=True).items():
            colour, dash, marker = styles[arm]
            tuned = curves.filter(stage="sft", arm=arm, benchmark=benchmark, metric=metric, final=True)
            start = tuned["effect"][0] if stage != "sft" and len(tuned) else 0.0
            # Side by side, so that the intervals do not hide each other.
            steps = points["steps_trained"] + (arms.index(arm) - (len(arms) - 1) / 2) * 0.015 * max(
                rows["steps_trained"]
            )
            panel.plot([0, *steps], [start, *points["effect"]], color=colour, linestyle=dash, linewidth=1.2)
            panel.plot(
                steps,
                points["effect"],
                marker,
                color=colour,
                markersize=5,
                markerfacecolor="white" if points["same_source"][0] else colour,
            )
            panel.vlines(steps, points["ci_low"].to_numpy(), points["ci_high"].to_numpy(), color=colour, linewidth=0.7)
        panel.set(
            title=f"{benchmark} ({metric_name(metric)})", xlabel=f"Steps of {stage.upper()}", ylabel="Change in score"
        )
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    keys = [Line2D([], [], color=c, linestyle=d, marker=m, label=arm) for arm, (c, d, m) in styles.items()]
    add_key(figure, keys, handle=3.5)
    return drawn(figure)


def _across(count: int) -> int:
    """How many panels a row takes. Four make a square."""
    return 2 if count == 4 else PANELS_IN_A_ROW


def _test(benchmark: str, metric: str) -> str:
    return f"{benchmark} ({metric_name(metric)})"
