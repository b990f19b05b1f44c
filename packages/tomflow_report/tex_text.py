"""Any text as LaTeX that prints it, and which of its characters pdfLaTeX cannot."""

import re
import unicodedata
from functools import lru_cache

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
).split()
_MATH = {
    unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mbda', 'mda')}"): name
    for name in _GREEK
} | {"±": "pm", "≤": "leq", "≥": "geq", "≈": "approx", "→": "rightarrow", "↓": "downarrow", "\u00d7": "times"}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: rf"\ensuremath{{\{name}}}" for character, name in _MATH.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "§": r"\S{}",
        "“": "``",
        "”": "''",
        "\u2013": "--",
        "\u2212": r"\ensuremath{-}",
    }
)
_BEYOND_PDFLATEX = re.compile(r"[^\n -~¡-ž\u2018\u2019—„…€]|[ĦħĸĿŀŉŦŧ]")
_SPACES = re.compile(r"\s+")
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_LONG = re.compile(r"[^\s-]{25,}"), re.compile(r"[^_/.@]{1,10}[_/.@]?|.")
_LONG_IN_A_CELL = re.compile(r"[^\s-]{9,}"), re.compile(r"[^_/.@]{1,5}[_/.@]?|.")
"""Each finds the words that must be able to break, and their pieces."""
_ORDINARY = re.compile(r"\(?[A-Za-z][a-z]{,15}[),.:;]?")
"""TeX hyphenates such a word by itself, unless a hyphen joins it to another."""


def escaped(text: str, *, in_a_cell: bool = False) -> str:
    """On one line. A word that may be too long for that, such as a hash or a path, is broken if it must be."""
    return " ".join([_word(word, in_a_cell) for word in _line(text).split(" ")])


def unbroken(text: str) -> str:
    """For BibTeX, which takes a command in a name for a part of it."""
    return _literal(_line(text))


def comment(text: str) -> str:
    """BibTeX reads an at sign even in a comment."""
    return "% " + " ".join("".join(each if each.isprintable() else " " for each in text).replace("@", " at ").split())


def beyond_pdflatex(latex: str) -> list[str]:
    return sorted(set(_BEYOND_PDFLATEX.findall(latex)))


def with_engine_note(latex: str) -> str:
    if not (characters := beyond_pdflatex(latex)):
        return latex
    sample = " ".join(characters[:8])
    return f"% pdfLaTeX cannot print {sample}. Use LuaLaTeX or XeLaTeX, with a font that has them.\n{latex}"


@lru_cache(maxsize=2**14)  # A large table has the same names and numbers in thousands of cells.
def _word(word: str, in_a_cell: bool) -> str:
    long, piece = _LONG_IN_A_CELL if in_a_cell else _LONG
    marked = word if _ORDINARY.fullmatch(word) else long.sub(lambda run: "\n".join(piece.findall(run[0])), word)
    return r"\penalty99{}".join(map(_literal, marked.split("\n")))


def _literal(text: str) -> str:
    return "{}".join(piece.translate(_ESCAPES) for piece in _LIGATURE.sub("\\1\0", text).split("\0"))


def _line(text: str) -> str:
    if not (text := unicodedata.normalize("NFC", text)).isprintable():
        text = "".join(each for each in text if each.isspace() or each.isprintable())
    return _SPACES.sub(" ", text)
