"""The figures of probes."""

from collections.abc import Mapping
from itertools import cycle

import polars as pl
from matplotlib.ticker import MaxNLocator

from tomflow_report.content import split
from tomflow_report.drawing import (
    COLOURS,
    GREY,
    MARKERS,
    PANELS_IN_A_ROW,
    Drawing,
    panels,
    styled,
    with_key,
)


@styled
def layers(probes: pl.DataFrame, chosen: pl.DataFrame) -> Drawing:
    """One task's probes: a panel for each checkpoint."""
    checkpoints = split(probes, "checkpoint")
    figure, axes = panels(len(checkpoints), height=2.7, margin=0.3)
    for panel, (checkpoint, table) in zip(axes, checkpoints.items(), strict=True):
        rows = table.filter(pl.col("level").is_null())
        panel.fill_between(rows["layer"], rows["ci_low"], rows["ci_high"], color=COLOURS[0], alpha=0.2, linewidth=0)
        for prefix, colour, dash, label in (
            ("", COLOURS[0], "-", "Probe"),
            ("control_", GREY, ":", "Shuffled labels"),
            ("words_", COLOURS[1], "--", "Words alone"),
            ("random_", COLOURS[2], "-.", "Random weights"),
        ):
            if rows[f"{prefix}accuracy"].has_nulls():
                continue
            panel.plot(rows["layer"], rows[f"{prefix}accuracy"], color=colour, linestyle=dash, label=label)
        levels = split(table.drop_nulls("level"), "level").items()
        for (level, own), colour, marker in zip(levels, cycle(COLOURS[3:]), cycle(MARKERS[1:])):
            (line,) = panel.plot(own["layer"], own["accuracy"], color=colour, linewidth=0.8, label=f"Only {level}")
            line.set(marker=marker, markersize=3.5, markevery=max(len(own) // 8, 1))
        for layer in chosen.filter(pl.col("level").is_null(), checkpoint=checkpoint, verdict="found")["layer"]:
            accuracy = rows.filter(layer=layer)["accuracy"]
            panel.plot(layer, accuracy.item(), "o", color="black", markerfacecolor="none", ms=9, label="Chosen layer")
        panel.set(title=f"{checkpoint}: {table['task'][0]}", xlabel="Layer (0 is the embedding)", ylim=(0, 1.05))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    for panel in axes[::PANELS_IN_A_ROW]:
        panel.set_ylabel("Accuracy on held-out stories")
    return with_key(figure, axes)


@styled
def embedding_map(points: Mapping[str, pl.DataFrame]) -> Drawing:
    """By checkpoint."""
    figure, axes = panels(len(points), height=3.0, share=False, margin=0.3)
    levels = sorted({level for table in points.values() for level in table["level"]})
    for panel, (checkpoint, table) in zip(axes, points.items(), strict=True):
        for level, colour, marker in zip(levels, cycle(COLOURS), cycle("o^xsDv")):
            own = table.filter(level=level)
            panel.plot(own["x"], own["y"], marker, color=colour, markersize=4, markerfacecolor="none", label=level)
        panel.set(title=f"{checkpoint}, layer {table['layer'][0]}", xlabel="First component", ylabel="Second component")
    return with_key(figure, axes)
