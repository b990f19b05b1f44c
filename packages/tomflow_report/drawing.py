"""What all figures share. Series differ in shape or dash as well as in colour, so that they can be read in grey."""

import io
import math
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from fontTools.subset import Options
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import LineStyleType

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
DASHES: list[LineStyleType] = ["-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5))]
MARKERS = "os^DvPX*"
GREY = "#6b7280"
PANELS_IN_A_ROW = 3
WIDTH = 10.0
_TITLE_LETTERS = 84
"""What the titles of one row may hold in a line, together."""
_KEY_LETTERS = 120
"""What a row of a key holds."""
_LABEL_LETTERS = 34
_FONT, _READABLE = 9, 9.5
"""No text of a figure is smaller than the first, in points, nor on a screen than the second, in pixels."""
_STYLE: dict[Any, object] = {
    "font.size": _FONT,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # Else every drawing measures all the labels again, to keep clear of any at the top.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "legend.frameon": False,
    "text.parse_math": False,  # A group of participants may have any name.
    "pdf.fonttype": 42,  # Many publishers refuse Type 3 fonts.
    "svg.hashsalt": "tomflow",  # The same figure gives the same bytes.
}
styled = mpl.rc_context(_STYLE)
# A PDF places each glyph itself, and to cut these tables down to its glyphs takes a quarter of a small figure's time.
getattr(Options, "_drop_tables_default", []).extend(["GPOS", "GSUB", "MATH"])


@dataclass(frozen=True)
class Drawing:
    svg: bytes
    pdf: bytes
    readable_width: int
    """In pixels. At this width, its smallest text can still be read."""


def panels(
    count: int, height: float, *, share: bool = True, margin: float = 0, in_a_row: int = PANELS_IN_A_ROW
) -> tuple[Figure, list[Axes]]:
    columns = min(count, in_a_row)
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH, height * rows + margin), dpi=72, layout="constrained")
    FigureCanvasSVG(figure)  # Texts are measured as they will be drawn.
    made = list(figure.subplots(rows, columns, sharex=share, sharey=share, squeeze=False).flat)
    for panel in made:
        panel.tick_params(labelbottom=True)
    for unused in made[count:]:
        unused.remove()
    return figure, made[:count]


def label_rows(panel: Axes, labels: list[str]) -> None:
    panel.axvline(0, color=GREY, linewidth=0.8)
    for place in range(0, len(labels), 2):
        panel.axhspan(place - 0.5, place + 0.5, color="#f3f4f6", zorder=0, linewidth=0)
    panel.set_yticks(range(len(labels)), list(map(on_two_lines, labels)), linespacing=1)
    panel.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))


class Mark(NamedTuple):
    """An estimate in a row of a forest plot."""

    height: float
    value: float
    low: float | None
    high: float | None
    style: int
    hollow: bool = False


def draw_marks(panel: Axes, marks: Iterable[Mark]) -> None:
    """Those that look alike are one line with gaps, which is drawn much faster than a line for each."""
    alike = defaultdict[tuple[int, bool], list[Mark]](list)
    for mark in marks:
        alike[mark.style, mark.hollow].append(mark)
    for (style, hollow), own in alike.items():
        (heights, values, low, high), colour = np.array([mark[:4] for mark in own], dtype=float).T, COLOURS[style]
        ends = np.column_stack([low, high, np.full(len(own), np.nan)])
        panel.plot(ends.ravel(), heights.repeat(3), color=colour, linewidth=1.4)
        face = "white" if hollow else colour
        panel.plot(values, heights, MARKERS[style], color=colour, markerfacecolor=face, markersize=5.5)


def key_to(style: int, label: str) -> Line2D:
    return Line2D([], [], color=COLOURS[style], marker=MARKERS[style], linestyle="", label=label)


def drawn(figure: Figure) -> Drawing:
    _wrap_titles(figure)
    for axis in (axis for panel in figure.axes for axis in (panel.xaxis, panel.yaxis) if not axis.get_label_text()):
        axis.set_label_coords(0.5, 0.5)  # Else the ticks are measured for it too, though it is empty.
    # With a layout engine, `savefig` would draw twice for each format.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": None, "Producer": None})
    return Drawing(svg.getvalue(), pdf.getvalue(), math.ceil(72 * figure.get_figwidth() * _READABLE / _FONT))


def with_key(figure: Figure, axes: list[Axes]) -> Drawing:
    keys = {label: handle for panel in axes for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)}
    add_key(figure, list(keys.values()), handle=2.5)
    return drawn(figure)


def add_key(figure: Figure, keys: Sequence[Artist], handle: float = 2) -> None:
    """Below the panels, in as many columns as its names leave room for. The figure grows by its further rows."""
    if not keys:
        return
    widths = [len(str(key.get_label())) + 3 * handle + 2 for key in keys]
    columns = len(keys) if sum(widths) <= _KEY_LETTERS else max(int(_KEY_LETTERS // max(widths)), 1)
    figure.set_figheight(figure.get_figheight() + 0.19 * (math.ceil(len(keys) / columns) - 1))
    labels = [str(key.get_label()) for key in keys]
    figure.legend(keys, labels, loc="outside lower center", ncols=columns, handlelength=handle)


def on_two_lines(label: str) -> str:
    """A long one is broken before its last bracket, or else at the space nearest its middle."""
    spaces = [place for place, letter in enumerate(label) if letter == " "]
    if len(label) <= _LABEL_LETTERS or not spaces or "\n" in label:
        return label
    if " (" in label and max(map(len, label.rsplit(" (", 1))) < _LABEL_LETTERS:
        return "\n(".join(label.rsplit(" (", 1))
    place = min(spaces, key=lambda place: abs(2 * place - len(label)))
    return f"{label[:place]}\n{label[place + 1 :]}"


def _wrap_titles(figure: Figure) -> None:
    """Matplotlib's own wrapping reads `$...$` as mathematics, whatever the style says."""
    for panel in figure.axes:
        grid = panel.get_gridspec()
        width = _TITLE_LETTERS // (grid.ncols if grid else 1)
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        panel.title.set_text("\n".join(map(wrapper.fill, panel.get_title().splitlines())))
