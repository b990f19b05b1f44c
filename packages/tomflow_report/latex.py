"""A table as LaTeX. It needs the packages booktabs and longtable."""

import re

from tomflow_report.tables import Shown

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
}
_TRANSLATION = str.maketrans(_ESCAPES)
_WIDEST = 40
"""A column of text with longer cells is wrapped."""


def as_latex(name: str, table: Shown, level: str) -> str:
    if not table.rows:
        return f"% This study has no {name}.\n"
    wide = [any(len(text[n]) > _WIDEST for text, _ in table.rows) for n in range(len(table.text))]
    columns = "".join("p{12em}" if wrapped else "l" for wrapped in wide) + "r" * len(table.numbers)
    intervals = [f"Brackets hold {level} intervals."] * any("[" in cell for _, cells in table.rows for cell in cells)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,longtable}. A wide table fits on a landscape page.",
            r"{\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{_escaped(' '.join([f'{name.capitalize()}.', *intervals, *table.notes]))}}}\\",
            r"\toprule",
            _line(table.text, table.numbers),
            r"\midrule\endfirsthead\toprule",
            _line(table.text, table.numbers),
            r"\midrule\endhead\bottomrule\endfoot",
            *(_line(*row) for row in table.rows),
            "\\end{longtable}}\n",
        ]
    )


def _line(text: list[str], numbers: list[str]) -> str:
    """The braces keep a bracket or a star from being read as a part of the line break before it."""
    signed = (re.sub(r"-(?=\d)", "$-$", _escaped(cell)) for cell in numbers)
    return "{}" + " & ".join([*map(_escaped, text), *signed]) + r" \\"


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(_TRANSLATION)
