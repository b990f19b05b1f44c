"""Any of a study's tables as LaTeX. It needs the packages array, booktabs and longtable."""

import re
from math import floor

from tomflow_report.tables import Shown
from tomflow_report.tex_text import escaped, with_engine_note

_LETTER, _GAP, _PORTRAIT = 4.2, 6, 345
"""In points: a wide letter of the table's type, the space between two columns, and the text of a narrow page."""
_LONGEST_WORD = 10
"""A longer one is broken if it must be."""


def as_latex(name: str, table: Shown, level: str) -> str:
    if not table.rows:
        return f"% This study has no {name}.\n"
    intervals = [f"Brackets hold {level} intervals."] * any("[" in cell for _, cells in table.rows for cell in cells)
    columns, is_wide = _columns(table)
    caption = escaped(" ".join([f"{name.capitalize()}.", *intervals, *table.notes]))
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}." + " It is wide, so put it on a landscape page." * is_wide,
        r"{\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\begin{{longtable}}{{{columns}}}",
        rf"\caption{{{caption}}}\label{{tab:{name}}}\\",
        r"\toprule",
        _line(table.text, table.numbers),
        r"\midrule\endfirsthead\toprule",
        _line(table.text, table.numbers),
        r"\midrule\endhead\bottomrule\endfoot",
        *(_line(*row) for row in table.rows),
        "\\end{longtable}}\n",
    ]
    return with_engine_note("\n".join(lines))


def wrapped(alignment: str, share: float) -> str:
    """A column that takes a share of the line. The empty space lets TeX hyphenate a cell's first word."""
    width = rf"\dimexpr{floor(share * 1000) / 1000}\linewidth-2\tabcolsep\relax"
    return rf">{{\{alignment}\arraybackslash\hspace{{0pt}}}}p{{{width}}}"


def in_a_cell(text: str) -> str:
    return escaped(text, in_a_cell=True)


def signed(numbers: str) -> str:
    return re.sub(r"-(?=\d)", "$-$", escaped(numbers))


def _columns(table: Shown) -> tuple[str, bool]:
    """As wide as their cells if that fits. Otherwise each has room for its longest word, and they share the rest."""
    cells = list(zip([*table.text, *table.numbers], *([*text, *numbers] for text, numbers in table.rows), strict=True))
    whole = [_GAP + _LETTER * max(map(len, column)) for column in cells]
    if sum(whole) <= _PORTRAIT and all(cell.isascii() for column in cells for cell in column):
        return "l" * len(table.text) + "r" * len(table.numbers), False
    words = [max(len(word) for cell in column for word in ["", *cell.split()]) for column in cells]
    least = [_GAP + _LETTER * (min(longest, _LONGEST_WORD) + 1) for longest in words]
    wanted = [max(full - low, 0) ** 0.5 for full, low in zip(whole, least, strict=True)]
    is_wide = sum(least) > 0.85 * _PORTRAIT
    spare = max(_PORTRAIT * (1 + is_wide) - sum(least), 0) / max(sum(wanted), 1)
    widths = [low + spare * more for low, more in zip(least, wanted, strict=True)]
    sides = ["raggedright"] * len(table.text) + ["raggedleft"] * len(table.numbers)
    return "".join(wrapped(side, width / sum(widths)) for side, width in zip(sides, widths, strict=True)), is_wide


def _line(text: list[str], numbers: list[str]) -> str:
    """The braces keep a bracket or a star from being read as a part of the line break before it."""
    return "{}" + " & ".join([*map(in_a_cell, text), *map(signed, numbers)]) + r" \\"
