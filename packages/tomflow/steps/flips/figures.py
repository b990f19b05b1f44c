"""The figures of steering along a label."""

import polars as pl
from matplotlib.ticker import MaxNLocator

from tomflow.steps.flips.tables import LABEL, RANDOM
from tomflow_report.content import split
from tomflow_report.drawing import (
    COLOURS,
    GREY,
    MARKERS,
    Drawing,
    Mark,
    add_key,
    draw_marks,
    drawn,
    key_to,
    label_rows,
    panels,
    styled,
    with_key,
)

_DIRECTIONS = {LABEL: "The label's direction", RANDOM: "Random directions"}
_STARTS = {"own": ("from the item's state", "-", "full"), "mean": ("from the mean state", "--", "none")}
_STARTS["tuned"] = ("tuned", ":", "left")
_LIMITS = (-0.03, 1.03)


@styled
def held_out(shares: pl.DataFrame) -> Drawing:
    """A panel for each value that was pushed towards."""
    checkpoints, values = shares["checkpoint"].unique(maintain_order=True).to_list(), split(shares, "towards")
    figure, axes = panels(len(values), height=0.5 * len(checkpoints) + 0.8, margin=0.3)
    for panel, (value, rows) in zip(axes, values.items(), strict=True):
        label_rows(panel, checkpoints)
        panel.axvline(0.5, color=GREY, linewidth=0.8, linestyle=":")
        for style, direction in enumerate(_DIRECTIONS):
            own = rows.filter(direction=direction).drop_nulls("flipped")
            marks = own.select("checkpoint", "flipped", "ci_low", "ci_high").rows()
            draw_marks(panel, (Mark(checkpoints.index(n) + 0.3 * style - 0.15, x, a, b, style) for n, x, a, b in marks))
        panel.set(title=f"Pushed towards “{value}”", xlabel="Share of right answers flipped", xlim=_LIMITS)
    add_key(figure, [key_to(style, name) for style, name in enumerate(_DIRECTIONS.values())])
    return drawn(figure)


@styled
def by_layer(search: pl.DataFrame) -> Drawing:
    """Each direction at its best for the layer and the start. The random ones are then averaged."""
    start = pl.when("tuned").then(pl.lit("tuned")).otherwise("start")
    checkpoints = split(search.with_columns(start=start), "checkpoint")
    figure, axes = panels(len(checkpoints), height=2.3, margin=0.3)
    for panel, (checkpoint, rows) in zip(axes, checkpoints.items(), strict=True):
        for (direction, kind), own in rows.group_by("direction", "start", maintain_order=True):
            best = own.group_by("layer", "draw").agg(pl.col("flipped").max())
            curve = best.group_by("layer").agg(pl.col("flipped").mean()).sort("layer")
            style, (words, dash, fill) = list(_DIRECTIONS).index(direction), _STARTS[kind]
            (line,) = panel.plot(*curve, color=COLOURS[style], label=f"{_DIRECTIONS[direction]}, {words}")
            line.set(linestyle=dash, marker=MARKERS[style], fillstyle=fill)
        panel.set(title=checkpoint, xlabel="Layer", ylabel="Share flipped", ylim=_LIMITS)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    return with_key(figure, axes)
