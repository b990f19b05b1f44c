"""Reading a finished study."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tomflow import layout
from tomflow_core.errors import TomflowError

if TYPE_CHECKING:
    import polars as pl

_TEXT = """against arm baseline basis benchmark benchmarks checkpoint claim condition direction domain expect grader
group items judge key kind left_out level measure metric minus model note original other_domain outcome predictor
reading says scale scored_by source stage steering tag task template variant verdict who writer
blind_rule habit_name habit_on limits moved statement""".split()
_FLAGS = """decides declared final found own published same_items same_source scrambled withheld
within_margin failed_control holds""".split()
_REQUIRED = ("scores", "breakdowns", "effects", "probes")
"""A study that an earlier tomflow completed lacks the other tables."""


@dataclass(frozen=True)
class Results:
    """The tables of the last completed study in a folder. docs/outputs.md describes their columns."""

    scores: "pl.DataFrame"
    breakdowns: "pl.DataFrame"
    effects: "pl.DataFrame"
    probes: "pl.DataFrame"
    report: Path
    agreement: "pl.DataFrame"
    references: "pl.DataFrame"
    official: "pl.DataFrame"
    claims: "pl.DataFrame"
    interactions: "pl.DataFrame"
    formats: "pl.DataFrame"
    people: "pl.DataFrame"
    curves: "pl.DataFrame"
    templates: "pl.DataFrame"
    rewrites: "pl.DataFrame"
    training: "pl.DataFrame"
    overlap: "pl.DataFrame"
    layers: "pl.DataFrame"
    representations: "pl.DataFrame"
    directions: "pl.DataFrame"
    coherence: "pl.DataFrame"
    doses: "pl.DataFrame"
    steered: "pl.DataFrame"
    indicators: "pl.DataFrame"
    regression: "pl.DataFrame"
    generators: "pl.DataFrame"
    drafts: "pl.DataFrame"
    beliefs: "pl.DataFrame"
    reliability: "pl.DataFrame"


def load_results(folder: str | Path = ".") -> Results:
    root = Path(folder)
    required = [layout.REPORT, *(layout.TABLES / f"{name}.csv" for name in _REQUIRED)]
    if missing := [path for path in required if not (root / path).is_file()]:
        raise TomflowError(f"{root / missing[0]} does not exist. Run `snakemake all` there, or `dvc pull`.")
    tables = {name: _read(root / layout.TABLES / f"{name}.csv") for name in layout.TABLE_NAMES}
    return Results(**tables, report=(root / layout.REPORT).absolute())


def _read(path: Path) -> "pl.DataFrame":
    """Types are not inferred: an arm may be named 1, and a column may be empty."""
    import polars as pl

    from tomflow_core.spreadsheets import unguarded

    if not path.is_file():
        return pl.DataFrame()
    table = pl.read_csv(path.read_bytes(), infer_schema=False)
    whole = [name for name in table.columns if name.startswith("n_") or name in ("seed", "step", "layer")]
    flags = [name for name in table.columns if name in _FLAGS]
    real = [name for name in table.columns if name not in {*_TEXT, *whole, *flags}]
    typed = table.with_columns(
        *(pl.col(name).cast(pl.Int64) for name in whole),
        *(pl.col(name).cast(pl.Float64) for name in real),
        *(pl.col(name) == "true" for name in flags),
    )
    return unguarded(typed)
