"""The findings beyond the claims in plain sentences, each built from a table's numbers."""

from collections.abc import Mapping

import polars as pl

from tomflow_core.findings import ANY_STYLE, ONLY_STYLE, FormatChange
from tomflow_report.cells import Row
from tomflow_report.content import how_many
from tomflow_report.contrasts import contrast, habit_note, sentences, size_of, style_note
from tomflow_report.formatting import number
from tomflow_report.people import without_superseded

_MOST_LISTED = 6
_EFFECT = ["condition", "baseline", "benchmark", "metric"]
_BASELINES = {
    "untrained": "the untrained model",
    "control": "the control arm",
    "permuted": "their own permuted arm",
    "sft": "their own SFT",
}


def style_findings(formats: pl.DataFrame) -> list[str]:
    """Where a change from the untrained model by generation should not be read as one of ability."""
    apart = (pl.col("gap_ci_low") > 0) | (pl.col("gap_ci_high") < 0)
    moved = (pl.col("generation_ci_low") > 0) | (pl.col("generation_ci_high") < 0)
    reading = pl.col("reading")
    rows = formats.filter(
        reading.is_in(ONLY_STYLE) | (reading.is_in(ANY_STYLE) & apart.fill_null(moved) & ~pl.col("withheld")),
        against="untrained",
    )
    return list(map(_style, rows.to_dicts()))


def exploratory_findings(
    tables: Mapping[str, pl.DataFrame], alpha: float, margin: float
) -> list[tuple[str, list[str]]]:
    """A count for each kind of comparison, with the largest of those that are clear."""
    transfer, found = without_superseded(tables["effects"]).filter(same_source=False, withheld=False), []
    clear = pl.col("p_adjusted") < alpha
    for against, name in _BASELINES.items():
        if len(rows := transfer.filter(against=against)):
            able = rows.filter(pl.col("p_moved_adjusted") < alpha, pl.col("ability").is_not_null())
            others = rows.filter(clear).join(able, on=_EFFECT, how="anti", maintain_order="left")
            small = len(rows.filter(pl.col("p_equivalence") < alpha))
            sentence = (
                f"Of {len(rows)} transfer effects against {name}, ability moved in {len(able)} after Holm's "
                f"correction. In {len(others)} more the score moved, and ability is not shown to. "
                f"Shown to lie within ±{margin:g}, without correction: {small}."
            )
            largest = [*_largest(able, "ability"), *_largest(others, "effect")][:_MOST_LISTED]
            notes = [sentences(contrast(row), habit_note(row), style_note(row, tables["formats"])) for row in largest]
            found.append((sentence, notes))
    if len(rows := tables["interactions"].filter(scale="raw")):
        count, held = how_many(rows, clear), rows.filter("holds")
        sentence = (
            f"Arm-by-domain interactions that differ from zero in the raw scores: {count}. "
            f"Those that hold in log-odds, and in ability where it can be told from habit: {len(held)}."
        )
        found.append((sentence, list(map(_interaction, _largest(held, "effect")))))
    if len(rows := tables["rewrites"].drop_nulls("p_value")):
        found.append(
            (f"Scores on rewritten items that differ from those on the originals: {how_many(rows, clear)}.", [])
        )
    return found


def _largest(rows: pl.DataFrame, size: str) -> list[Row]:
    return rows.sort(pl.col(size).abs(), descending=True, maintain_order=True).head(_MOST_LISTED).to_dicts()


def _interaction(row: Row) -> str:
    domains = f"{row['domain']} minus that on {row['other_domain']}"
    return f"The lead of {row['condition']} over {row['baseline']} on {domains} is {size_of(row)}."


def _style(row: Row) -> str:
    name, test = row["condition"], row["benchmark"]
    opening = {
        FormatChange.STYLE_ONLY: f"{name} changed only its answer style on {test}, not its ability",
        FormatChange.STYLE_ONLY_HERE: f"{name} changed only its answer style on {test}, though the stories are too "
        "few to rule out a change in ability",
        FormatChange.STYLE_ABILITY_UNMEASURED: f"{name} changed its answer style on {test}, which has no scores by "
        "likelihood to tell that from ability",
    }.get(row["reading"], f"{name}'s change on {test} is at least partly one of answer style")
    moves = [f"unread replies {number(row['unread'], signed=True)}", f"words in a reply {row['words']:+z.1f}"]
    for mode in ("likelihood",) if row["withheld"] else ("generation", "likelihood"):
        moves += [] if row[mode] is None else [f"score by {mode} {size_of(row, mode, f'{mode}_')}"]
    return f"{opening}: {', '.join(moves)}."
