"""The figures of probes, steering and indicator phrases."""

from collections.abc import Mapping
from itertools import cycle

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tomflow_report.content import split
from tomflow_report.drawing import COLOURS, DASHES, GREY, MARKERS, PANELS_IN_A_ROW, Drawing, drawn, panels, styled
from tomflow_report.wording import MEASURES

_DIRECTIONS = {"contrast": (COLOURS[0], "-", "o"), "masked": (COLOURS[1], "--", "s"), "random": (GREY, ":", "^")}


@styled
def layers(probes: pl.DataFrame, chosen: pl.DataFrame) -> Drawing:
    """One task's probes: a panel for each checkpoint."""
    checkpoints = split(probes, "checkpoint")
    figure, axes = panels(len(checkpoints), height=2.7, margin=0.3)
    for panel, (checkpoint, table) in zip(axes, checkpoints.items(), strict=True):
        rows = table.filter(pl.col("level").is_null())
        for prefix, colour, dash, label in (
            ("", COLOURS[0], "-", "Probe"),
            ("control_", GREY, ":", "Shuffled labels"),
        ):
            low, high = rows[f"{prefix}ci_low"], rows[f"{prefix}ci_high"]
            panel.fill_between(rows["layer"], low, high, color=colour, alpha=0.15, linewidth=0)
            panel.plot(rows["layer"], rows[f"{prefix}accuracy"], color=colour, linestyle=dash, label=label)
        levels = split(table.drop_nulls("level"), "level").items()
        for (level, own), colour, marker in zip(levels, cycle(COLOURS[1:]), cycle(MARKERS[1:])):
            (line,) = panel.plot(own["layer"], own["accuracy"], color=colour, linewidth=0.8, label=f"Only {level}")
            line.set(marker=marker, markersize=3.5, markevery=max(len(own) // 8, 1))
        for layer in chosen.filter(pl.col("level").is_null(), checkpoint=checkpoint, found=True)["layer"]:
            panel.axvline(layer, color="black", linewidth=0.8, linestyle="--", label="Chosen layer")
        panel.set(title=checkpoint, xlabel="Layer (0 is the embedding)", ylim=(0, 1.02))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    for panel in axes[::PANELS_IN_A_ROW]:
        panel.set_ylabel("Accuracy on held-out stories")
    return _with_key(figure, axes)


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
    return _with_key(figure, axes)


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
    return _with_key(figure, axes)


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
    return _with_key(figure, axes)


@styled
def indicator_overlap(table: pl.DataFrame, threshold: float) -> Drawing:
    main = table.filter(threshold=threshold).sort("overlap", descending=True, maintain_order=True)
    figure, (ranked, varied) = panels(
        2, height=max(2.7, 0.9 + 0.22 * len(main)), share=False, margin=0.3 + len(main) // 5 / 6
    )
    places = pl.Series(range(len(main)))
    ranked.hlines(places, main["ci_low"], main["ci_high"], color="black", linewidth=1.2)
    ranked.plot(main["overlap"], places, "ko", markersize=4.5, clip_on=False, label="With the same state")
    ranked.plot(main["control"], places, "x", color=GREY, clip_on=False, label="With other states")
    ranked.set_yticks(places, main["checkpoint"].to_list())
    ranked.set(title=f"At the distance {threshold:g}", xlabel="Overlap", xlim=(0, 1), ylim=(len(main) - 0.4, -0.6))
    styles = zip(split(table, "checkpoint").items(), cycle(COLOURS), cycle(DASHES), cycle(MARKERS[1:]))
    for (checkpoint, rows), colour, dash, marker in styles:
        varied.plot(
            rows["threshold"],
            rows["overlap"],
            color=colour,
            linestyle=dash,
            marker=marker,
            markersize=4,
            label=checkpoint,
        )
    varied.set(
        title="At each distance", xlabel="Cosine distance at which clusters are cut", ylabel="Overlap", ylim=(0, 1.02)
    )
    return _with_key(figure, [ranked, varied])


def _with_key(figure: Figure, axes: list[Axes]) -> Drawing:
    keys = {label: handle for panel in axes for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)}
    figure.legend(keys.values(), keys.keys(), loc="outside lower center", ncols=min(len(keys), 6), handlelength=2.5)
    return drawn(figure)
