"""The figures of steering."""

import polars as pl

from tomflow.steps.steering.tables import MEASURES
from tomflow_report.content import split
from tomflow_report.drawing import COLOURS, GREY, Drawing, panels, styled, with_key

_DIRECTIONS = {"contrast": (COLOURS[0], "-", "o"), "masked": (COLOURS[1], "--", "s"), "random": (GREY, ":", "^")}


@styled
def dose_response(doses: pl.DataFrame) -> Drawing:
    """One condition's changes from its unsteered scenes: a panel for each measure."""
    measures = {name: rows for name in MEASURES if len(rows := doses.filter(measure=name))}
    figure, axes = panels(len(measures), height=2.5, share=False, margin=0.3)
    ticks = sorted({0.0, *doses["dose"]})
    for panel, (measure, table) in zip(axes, measures.items(), strict=True):
        panel.axhline(0, color=GREY, linewidth=0.6)
        for place, (direction, (colour, dash, marker)) in enumerate(_DIRECTIONS.items()):
            rows, shift = table.filter(direction=direction), (place - 1) * 0.045 * ticks[-1]
            points = sorted([(0.0, 0.0), *((dose + shift, y) for dose, y in rows.select("dose", "effect").rows())])
            label = f"{direction.capitalize()} direction"
            panel.plot(
                *zip(*points, strict=True), color=colour, linestyle=dash, marker=marker, markersize=4, label=label
            )
            bounded = rows.drop_nulls("ci_low")
            panel.vlines(bounded["dose"] + shift, bounded["ci_low"], bounded["ci_high"], color=colour, linewidth=0.9)
        panel.set(
            title=MEASURES[measure], xlabel="Dose: towards explicit, towards implicit", ylabel="Change", xticks=ticks
        )
    return with_key(figure, axes)


@styled
def coherence(table: pl.DataFrame, directions: pl.DataFrame) -> Drawing:
    checkpoints = split(table, "checkpoint")
    figure, axes = panels(len(checkpoints), height=2.5, margin=0.3)
    for panel, (checkpoint, rows) in zip(axes, checkpoints.items(), strict=True):
        real, size = rows.filter(scrambled=False), directions.filter(checkpoint=checkpoint)["coefficient"][0]
        panel.axvspan(-size, size, color=GREY, alpha=0.15, linewidth=0, label="The range that is used")
        panel.plot(real["coefficient"], real["coherence"], "o-", color=COLOURS[0], markersize=3.5, label="Steered text")
        for value in real.filter(coefficient=0)["coherence"].drop_nulls():
            panel.axhline(value - 1, color=COLOURS[1], linestyle="--", linewidth=1, label="One below the baseline")
        panel.plot(*rows.filter("scrambled").select("coefficient", "coherence"), "kx", label="Shuffled words")
        panel.set(title=checkpoint, xlabel="Coefficient", ylabel="Judged coherence", ylim=(0, 10.2))
    return with_key(figure, axes)
