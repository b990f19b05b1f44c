"""A lexicon of words with their valence, arousal and emotions."""

import math
import re
from pathlib import Path

import polars as pl

from tomflow_core.errors import TomflowError
from tomflow_data.tabular import Row, cell_text, read_rows

BUILT_IN = Path(__file__).with_name("affect.tsv")
"""Model-written, and not validated against people's ratings."""
_SCALES = ("valence", "arousal")
_SCHEMA = {"word": pl.String(), **dict.fromkeys(_SCALES, pl.Float64()), "emotions": pl.List(pl.String)}


def read_lexicon(path: Path) -> pl.DataFrame:
    entries: dict[str, tuple[object, ...]] = {}
    for row in read_rows(path, *(["word", column] for column in (*_SCALES, "emotions")), shown=False):
        if not (word := cell_text(row.values.get("word")).casefold().replace("\u2019", "'")):
            raise TomflowError(f"{row.place}: the word is missing.")
        emotions = sorted(
            set(re.findall(r"[^\W\d_]+(?:[_-][^\W\d_]+)*", cell_text(row.values.get("emotions")).casefold()))
        )
        entry = (word, *(_number(row, scale) for scale in _SCALES), emotions)
        if entries.setdefault(word, entry) != entry:
            raise TomflowError(f'{row.place}: "{word}" is listed twice, with different values. Give it one row.')
    table = pl.DataFrame(list(entries.values()), schema=_SCHEMA, orient="row")
    # "total" is also a word, and would be given the sum of all the others.
    if table["word"][-1] in ("total", "sum") and any(_ends_in_sum(table[scale]) for scale in _SCALES):
        raise TomflowError(f"The last row of {path} adds up the others. Remove it.")
    return table.filter(pl.col("word").str.contains(r"\p{L}"))


def _ends_in_sum(values: pl.Series) -> bool:
    return bool(values[-1]) and math.isclose(values[-1], float(values[:-1].sum()), rel_tol=1e-3)


def _number(row: Row, column: str) -> float | None:
    if not (text := cell_text(row.values.get(column))):
        return None
    try:
        value = float(text.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise TomflowError(f'{row.place}: the {column} "{text[:40]}" is not a number.')
    return value
