"""Heat maps of shares by layer, with a panel for each checkpoint on one scale."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from tomflow.steps.mechanisms.tables import TRIVIAL
from tomflow_benchmarks.story_spans import LAST, STORY
from tomflow_report.drawing import GREY, Drawing, drawn, panels, styled

_SPANS = {STORY: "whole story", LAST: "last token"}
_COLOURS = "RdBu"
_MOST_WRITTEN = 22
"""In a row of panels, so many cells have room for their numbers."""
_MOST_TICKS = 16


class _Cell(NamedTuple):
    row: str
    column: str
    share: float | None
    clear: bool
    trivial: bool = False


def patching(tables: Mapping[str, pl.DataFrame]) -> Drawing:
    """One benchmark's rows, by the title of their panel."""
    cells = {
        title: [
            _Cell(_SPANS.get(span, span), str(layer), share, above, verdict == TRIVIAL)
            for span, layer, share, above, verdict in table[
                "span", "layer", "share", "above_controls", "verdict"
            ].rows()
        ]
        for title, table in tables.items()
    }
    return _heat_maps(cells, "Layer (0 is the embedding)", "Share of the gap restored", "No clear gap to restore")


def adapter(tables: Mapping[str, pl.DataFrame]) -> Drawing:
    sides = (("lost with only these off", "lost", "contributes"), ("kept with only these on", "kept", "helps_alone"))
    cells = {
        title: [
            _Cell(name, row["layers"].replace(" to ", "\N{EN DASH}") if row["last_layer"] else "ends", row[s], row[c])
            for row in table.to_dicts()
            for name, s, c in sides
        ]
        for title, table in tables.items()
    }
    return _heat_maps(cells, "Trained layers", "Share of the gain", "No clear gain from training")


@styled
def _heat_maps(cells: Mapping[str, list[_Cell]], across: str, measure: str, nothing: str) -> Drawing:
    rows = max(len({cell.row for cell in own}) for own in cells.values())
    figure, axes = panels(len(cells), height=0.95 + 0.34 * rows, share=False, margin=0.7, in_a_row=2)
    scale = ScalarMappable(Normalize(-1, 1), _COLOURS)
    for panel, (title, own) in zip(axes, cells.items(), strict=True):
        _heat_map(panel, own, _MOST_WRITTEN // min(len(cells), 2))
        panel.set(title=title, xlabel=across)
        if own[0].share is None:
            panel.text(0.5, 0.5, nothing, transform=panel.transAxes, ha="center", va="center", color=GREY)
    bar = figure.colorbar(scale, ax=axes, location="bottom", extend="both", label=measure, shrink=0.4, aspect=35)
    bar.set_ticks([-1, -0.5, 0, 0.5, 1])
    if bar.solids:
        bar.solids.set_rasterized(False)
        bar.solids.set_edgecolor("face")
    return drawn(figure)


def _heat_map(panel: Axes, cells: list[_Cell], most_written: int) -> None:
    rows, columns = list(dict.fromkeys(c.row for c in cells)), list(dict.fromkeys(c.column for c in cells))
    shares = np.full((len(rows), len(columns)), np.nan)
    for cell in (cell for cell in cells if cell.share is not None):
        y, x, share = rows.index(cell.row), columns.index(cell.column), cell.share or 0.0
        shares[y, x], ink = share, "white" if abs(share) > 0.6 else "black"
        if cell.trivial:  # Paler, since it is no finding.
            panel.add_patch(
                Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor="#ffffffb0", edgecolor="#c4c8ce", hatch="///")
            )
        if written := len(columns) <= most_written:
            panel.text(x, y, f"{share:z.2f}", ha="center", va="center", color="black" if cell.trivial else ink)
        if cell.clear:
            panel.text(x, y - 0.27 * written, "*", ha="center", va="center_baseline", color=ink)
    edges = (np.arange(len(names) + 1) - 0.5 for names in (columns, rows))
    panel.pcolormesh(*edges, shares, cmap=_COLOURS, vmin=-1, vmax=1, edgecolor="white", linewidth=0.5, zorder=0)
    step = -(-len(columns) * max(2, *map(len, columns)) // (3 * _MOST_TICKS))
    panel.set_xticks(range(0, len(columns), step), columns[::step])
    panel.set_yticks(range(len(rows)), rows)
    panel.set_ylim(len(rows) - 0.5, -0.5)
