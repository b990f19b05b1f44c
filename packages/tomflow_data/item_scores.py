"""items.parquet, a study's table of per-item scores: its columns, and reading it back."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from tomflow_core.errors import TomflowError
from tomflow_core.tables import FORMAT, FORMAT_KEY, require_format

SCHEMA = pl.Schema(
    {
        "condition": pl.String,
        "seed": pl.Int64,
        **dict.fromkeys(["benchmark", "cluster", "item_id"], pl.String),
        "score": pl.Float64,
        "metric": pl.String,
        **dict.fromkeys(["withheld", "descriptive", "same_source"], pl.Boolean),
        **dict.fromkeys(["checkpoint", "model", "arm", "stage"], pl.String),
        "step": pl.Int64,
        **dict.fromkeys(["steering", "domain", "source", "grader"], pl.String),
        **dict.fromkeys(["n_replies", "n_unread"], pl.Int64),
        "judge_score": pl.Float64,
        **dict.fromkeys(["average_task", "trial"], pl.String),
        **dict.fromkeys(["f1_gold", "f1_chosen"], pl.Int64),
        **dict.fromkeys(["item_hash", "asked"], pl.String),
    }
)
"""A column for each tag follows these."""
MARK = "item_hash"
"""Only in a table with this column do those of `FOR_EFFECTS` have a study's meaning."""
FOR_EFFECTS = (
    *("withheld", "descriptive", "same_source", "source", "asked", MARK),
    *("judge_score", "average_task", "f1_gold", "f1_chosen"),
)
EFFECT_KEY = ("benchmark", "metric", "condition", "baseline")
_READ = ["condition", "seed", "benchmark", "cluster", "item_id", "score", "metric", "domain", *FOR_EFFECTS]
_NOTES_KEY = "tomflow.items"


class Families(BaseModel):
    """How the study corrects its p-values: those that its claims declare are one family, and the rest another."""

    declared: list[tuple[str, ...]] = []
    """The `EFFECT_KEY` of each declared effect that the file gives."""
    elsewhere: list[tuple[bool, float]] = []
    """For each test that it does not give, such as a private benchmark's: whether it is declared, and its p-value."""


class StudyNotes(BaseModel):
    """What the file says of its study. A later release may add to it."""

    comparisons: list[tuple[str, str]] = []
    """Each condition and baseline of the study's effects."""
    families: Families = Families()
    stats: dict[str, float | None] = {}
    rows: int = 0


def tag_column(tag: str) -> str:
    """A tag may well be named `score`."""
    return f"tag_{tag}"


def write_item_scores(path: Path, tags: Iterable[str], parts: Iterable[pl.DataFrame], notes: StudyNotes) -> None:
    """A large study's are too many to hold, so each part is written as it comes."""
    from pyarrow.parquet import ParquetWriter

    empty = pl.DataFrame(schema={**SCHEMA, **dict.fromkeys(map(tag_column, tags), pl.String)})
    with path.open("wb") as file, ParquetWriter(file, empty.to_arrow().schema, compression="zstd") as writer:
        for part in parts:
            notes = notes.model_copy(update={"rows": notes.rows + len(part)})
            writer.write_table(pl.concat([empty, part], how="diagonal").rechunk().to_arrow())
        writer.add_key_value_metadata({FORMAT_KEY: str(FORMAT), _NOTES_KEY: notes.model_dump_json()})


def notes_in(path: Path) -> StudyNotes | None:
    """None unless it is the table as a study wrote it. pyarrow keeps the notes in one that a user has changed."""
    if path.suffix != ".parquet" or not path.is_file():
        return None
    with suppress(OSError, pl.exceptions.PolarsError), path.open("rb") as file:
        if _NOTES_KEY in (found := pl.read_parquet_metadata(file)):
            require_format(path, found)
            notes, table = StudyNotes.model_validate_json(found[_NOTES_KEY]), pl.scan_parquet(path, glob=False)
            has_columns = all(table.collect_schema().get(name) == SCHEMA[name] for name in _READ)
            return notes if has_columns and table.select(pl.len()).collect().item() == notes.rows else None
    return None


def read_for_effects(path: Path) -> pl.DataFrame:
    """Of a file that has notes, as `read_scores` gives a table. Its cells need no checks."""
    try:
        with path.open("rb") as file:
            table = pl.read_parquet(file, columns=_READ)
    except pl.exceptions.PolarsError as error:
        raise TomflowError(f"{path} is damaged ({error}). Run the study again to publish it anew.") from None
    return table.filter(~pl.col("descriptive")).with_columns(pl.col("seed", "domain").cast(pl.String).fill_null(""))
