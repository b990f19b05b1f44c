"""What all figures share. Series differ in shape or dash as well as in colour, so that they can be read in grey."""

import io
import textwrap
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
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
_STYLE: dict[Any, object] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # A group of participants may have any name.
    "pdf.fonttype": 42,  # Many publishers refuse Type 3 fonts.
    "svg.hashsalt": "tomflow",  # The same figure gives the same bytes.
}
styled = mpl.rc_context(_STYLE)


@dataclass(frozen=True)
class Drawing:
    svg: bytes
    pdf: bytes


def panels(
    count: int, height: float, *, share: bool = True, margin: float = 0, in_a_row: int = PANELS_IN_A_ROW
) -> tuple[Figure, list[Axes]]:
    columns = min(count, in_a_row)
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH, height * rows + margin), layout="constrained")
    made = list(figure.subplots(rows, columns, sharex=share, sharey=share, squeeze=False).flat)
    for panel in made:
        panel.tick_params(labelbottom=True)
    for unused in made[count:]:
        unused.remove()
    return figure, made[:count]


def drawn(figure: Figure) -> Drawing:
    _wrap_titles(figure)
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    figure.set_layout_engine("none")
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": None, "Producer": None})
    return Drawing(svg.getvalue(), pdf.getvalue())


def _wrap_titles(figure: Figure) -> None:
    """Matplotlib's own wrapping reads `$...$` as mathematics, whatever the style says."""
    for panel in figure.axes:
        grid = panel.get_gridspec()
        width = _TITLE_LETTERS // (grid.ncols if grid else 1)
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        panel.title.set_text("\n".join(map(wrapper.fill, panel.get_title().splitlines())))
