"""The figures of what training changed."""

from itertools import cycle, product
from typing import Any

import matplotlib as mpl
import polars as pl
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from tomflow_core.metrics import Metric
from tomflow_report.drawing import (
    COLOURS,
    DASHES,
    GREY,
    MARKERS,
    PANELS_IN_A_ROW,
    WIDTH,
    Drawing,
    draw_estimate,
    drawn,
    key_to,
    label_rows,
    panels,
    styled,
)
from tomflow_report.formatting import metric_name, number

_STAGES = {"sft": "SFT", "dpo": "SFT, then DPO", "grpo": "Any SFT, then GRPO"}
_OWN_SOURCE = "Hollow: tested on a source that was trained on"


@styled
def forest(effects: pl.DataFrame, margin: float) -> Drawing:
    """One model's effects against one kind of baseline: a panel for each arm, and a row for each test."""
    tests = effects.select("benchmark", "metric").unique(maintain_order=True).rows()
    stages = effects["stage"].unique(maintain_order=True).to_list()
    arms = effects.partition_by("arm", as_dict=True)
    figure, axes = panels(len(arms), 0.7 + 0.3 * len(tests), margin=0.25, in_a_row=_across(len(arms)))
    for panel, ((arm,), rows) in zip(axes, arms.items(), strict=True):
        label_rows(panel, [f"{benchmark} ({metric_name(metric)})" for benchmark, metric in tests])
        for side in (-margin, margin):
            panel.axvline(side, color=GREY, linewidth=0.7, linestyle=":")
        own = rows["stage"].unique(maintain_order=True).to_list()
        for row in rows.drop_nulls("effect").iter_rows(named=True):
            stage, offset = stages.index(row["stage"]), own.index(row["stage"]) - (len(own) - 1) / 2
            height = tests.index((row["benchmark"], row["metric"])) + offset * min(0.34, 0.8 / len(own))
            draw_estimate(
                panel, height, (row["effect"], row["ci_low"], row["ci_high"]), stage, hollow=row["same_source"]
            )
        panel.set(title=f"{arm} arm", xlabel="Change in score")
    keys = [key_to(style, _STAGES[stage]) for style, stage in enumerate(stages)]
    keys.append(Line2D([], [], color=GREY, linewidth=0.9, linestyle=":", label=f"The margin, {margin:g}"))
    if effects["same_source"].any():
        keys.append(Line2D([], [], color=GREY, marker="o", markerfacecolor="white", linestyle="", label=_OWN_SOURCE))
    figure.legend(handles=keys, loc="outside lower center", ncols=4)
    return drawn(figure)


@styled
def parts(effects: pl.DataFrame) -> Drawing:
    """One model's effects as ability and habit: a panel for each condition, and a row for each test."""
    tests = effects.select("benchmark", "metric").unique(maintain_order=True).rows()
    conditions = effects.partition_by("arm", "stage", as_dict=True)
    across = _across(len(conditions))
    figure, axes = panels(len(conditions), 0.7 + 0.3 * len(tests), margin=0.25, in_a_row=across)
    for panel, ((arm, stage), rows) in zip(axes, conditions.items(), strict=True):
        label_rows(panel, [f"{benchmark} ({metric_name(metric)})" for benchmark, metric in tests])
        for row, (style, part) in product(rows.iter_rows(named=True), enumerate(("ability", "habit"))):
            height = tests.index((row["benchmark"], row["metric"])) + 0.34 * (style - 0.5)
            estimate = (row[part], row[f"{part}_ci_low"], row[f"{part}_ci_high"])
            draw_estimate(panel, height, estimate, style, hollow=row["same_source"])
        panel.set(title=f"{arm}, {stage.upper()}", xlabel="Change in score")
    keys = [key_to(0, "Ability"), key_to(1, "Habit")]
    if effects["same_source"].any():
        keys.append(Line2D([], [], color=GREY, marker="o", markerfacecolor="white", linestyle="", label=_OWN_SOURCE))
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
    return drawn(figure)


@styled
def matrix(effects: pl.DataFrame, alpha: float) -> Drawing:
    """One model's arms by its tests. Each cell gives its number, so the shade only leads the eye."""
    tests = effects.select("benchmark", "metric").unique(maintain_order=True).rows()
    conditions = effects.select("arm", "stage").unique(maintain_order=True).rows()
    crowded = len(tests) > 7
    longest = max(len(line) for name, metric in tests for line in (name, metric_name(metric)))
    figure, (panel,) = panels(1, (0.3 + 0.07 * longest if crowded else 0.6) + 0.36 * len(conditions))
    figure.set_figwidth(max(WIDTH, 2.2 + 0.62 * len(tests)))
    largest = max(0.1, *effects["effect"].fill_null(0).abs())
    for row in effects.drop_nulls("effect").iter_rows(named=True):
        x, y = tests.index((row["benchmark"], row["metric"])), conditions.index((row["arm"], row["stage"]))
        gain = -row["effect"] if Metric.named(row["metric"]).lower_is_better else row["effect"]
        shade = mpl.colormaps["RdBu"](0.5 + 0.25 * gain / largest)
        hatch: dict[str, Any] = {"hatch": "////", "hatchcolor": "#9ca3af"} if row["same_source"] else {}
        panel.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=shade, edgecolor="white", linewidth=2, **hatch))
        clear, shifted = (row[p] is not None and row[p] < alpha for p in ("p_moved_adjusted", "p_adjusted"))
        box = {"facecolor": shade, "linewidth": 0, "pad": 1.5}
        text = number(row["effect"], signed=True) + ("*" if clear else "\N{DEGREE SIGN}" if shifted else "")
        panel.text(
            x,
            y,
            text,
            ha="center",
            va="center",
            weight="bold" if clear else "normal",
            bbox=box,
            size=8 if crowded else 9,
        )
    panel.set_xticks(
        range(len(tests)), [f"{name}\n{metric_name(metric)}" for name, metric in tests], rotation=90 * crowded
    )
    panel.set_yticks(range(len(conditions)), [f"{arm}, {stage.upper()}" for arm, stage in conditions])
    panel.set(xlim=(-0.5, len(tests) - 0.5), ylim=(len(conditions) - 0.5, -0.5))
    panel.tick_params(length=0, labeltop=True, labelbottom=False)
    panel.spines[:].set_visible(False)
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
    figure.legend(handles=keys, loc="outside lower center", ncols=min(len(keys), 5), handlelength=3.5)
    return drawn(figure)


def _across(count: int) -> int:
    """How many panels a row takes. Four make a square."""
    return 2 if count == 4 else PANELS_IN_A_ROW
