"""A study's effects, verdicts and report, as one MLflow run beside those of its checkpoints."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tomflow_report.runs import without_withheld

NAME = "findings"
"""No checkpoint has this name: theirs all hold a dot."""
TABLES = ("scores", "effects", "claims")
_PARTS = ("ci_low", "ci_high", "p_adjusted", "ability", "ability_ci_low", "ability_ci_high", "p_moved_adjusted")
_LONGEST_KEY = 250
_LONGEST_DESCRIPTION = 4500
"""MLflow's limits, the second with room to spare."""


@dataclass(frozen=True)
class FindingsRun:
    identity: str
    """Another report is another run, which replaces this one: MLflow can neither delete nor rename a metric."""
    metrics: dict[str, float]
    notes: dict[str, str]
    tables: dict[str, pl.DataFrame]
    files: dict[str, Path]
    """By their names among the run's artifacts."""


def findings_run(identity: str, tables: Mapping[str, pl.DataFrame], files: dict[str, Path]) -> FindingsRun:
    shown = {name: without_withheld(tables[name]) for name in TABLES}
    notes = dict(_verdicts(tables["claims"])) | {"mlflow.note.content": _description(tables["claims"])}
    return FindingsRun(identity, dict(_effects(shown["effects"])), notes, shown, files)


def _effects(effects: pl.DataFrame) -> Iterator[tuple[str, float]]:
    for row in effects.drop_nulls("effect").iter_rows(named=True):
        key = f"effect/{row['benchmark']}/{row['metric']}/{row['condition']} vs {row['baseline']}"
        values = {key: row["effect"]} | {f"{key}/{part}": row.get(part) for part in _PARTS}
        if max(map(len, values)) <= _LONGEST_KEY:
            yield from ((name, value) for name, value in values.items() if value is not None)


def _verdicts(claims: pl.DataFrame) -> Iterator[tuple[str, str]]:
    for (claim,), rows in claims.group_by("claim", maintain_order=True):
        verdicts = dict(rows.select("model", "verdict").rows())
        by_model = "; ".join(f"{model}: {verdict}" for model, verdict in verdicts.items())
        yield f"claim.{claim}", by_model if len(verdicts) > 1 else rows["verdict"][0]


def _description(claims: pl.DataFrame) -> str:
    """In Markdown. A verdict's tag is one word, so its cautions are here."""
    text = "The study's effects and the verdicts on its claims. The report, with its cautions, is under Artifacts."
    for statement in claims["statement"].unique(maintain_order=True):
        line = "\n\n" + re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(statement.split()))
        if len(text + line) > _LONGEST_DESCRIPTION:
            return f"{text}\n\nThe other claims are in the report."
        text += line
    return text
