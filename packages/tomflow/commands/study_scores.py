"""Studies' own tables of per-item scores, made ready for `tomflow compare`."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tomflow_core.errors import TomflowError
from tomflow_core.manners import Manner, differing
from tomflow_core.metric_columns import IS_CORRECTED
from tomflow_data.eval_logs.scores import Run
from tomflow_data.item_scores import MARK, Families, notes_in
from tomflow_data.score_table import read_scores
from tomflow_stats.comparison import Row, columns
from tomflow_stats.pairing import Scores, scores_by

ABOUT = columns(pl.Boolean, "same_source withheld") | columns(pl.String, "asked_differently")
_SIDE = ("benchmark", "metric", "condition")
_ITEM = ["benchmark", "item_id"]


@dataclass(frozen=True)
class Opened:
    """A table of scores, with what its studies say about comparing them."""

    table: pl.DataFrame
    pairs: Sequence[tuple[str, str]] = ()
    """The conditions and baselines to compare, if no baseline is named."""
    stats: Mapping[str, float | None] = field(default_factory=dict)
    aliases: Mapping[str, list[str]] = field(default_factory=dict)
    """Of several studies, the conditions that go by each name in their own."""
    families: Families | None = None
    """Those in which one study corrected the p-values of its `pairs`."""


def open_table(path: Path, names: Mapping[str, str]) -> Opened:
    table, notes = read_scores(path, names), notes_in(path)
    return Opened(table, notes.comparisons, notes.stats, families=notes.families) if notes else Opened(table)


def open_studies(runs: Sequence[Run], names: Mapping[str, str]) -> Opened:
    """Each condition becomes STUDY/CONDITION, and is by default compared with its namesake in the first study."""
    tables, aliases, labels = [], dict[str, list[str]](), _labels(runs)
    for label, run in zip(labels, runs, strict=True):
        if MARK not in (table := read_scores(run.path, names)).columns:
            raise TomflowError(
                f"{run.path} is not a study's items.parquet. Any other table of scores is compared by itself, and "
                "names its own conditions."
            )
        for name in table["condition"].unique(maintain_order=True):
            aliases.setdefault(name, []).append(f"{label}/{name}")
        tables.append(table.with_columns(condition=pl.lit(f"{label}/") + pl.col("condition")))
    firsts = {name: f"{labels[0]}/{name}" for name in aliases}
    pairs = [(other, own[0]) for name, own in aliases.items() if own[0] == firsts[name] for other in own[1:]]
    notes = notes_in(runs[0].path)
    return Opened(pl.concat(tables, how="diagonal"), pairs, notes.stats if notes else {}, aliases)


def _labels(runs: Sequence[Run]) -> list[str]:
    """By default, the first part in which their paths differ."""
    paths = [run.path.absolute().parent.resolve().joinpath(run.path.stem).parts for run in runs]
    parts = next((own for own in zip(*paths, strict=False) if len(set(own)) > 1), [""] * len(runs))
    labels = [run.condition or part for run, part in zip(runs, parts, strict=True)]
    if not all(labels) or len(set(labels)) < len(labels):
        raise TomflowError("Each study needs a name of its own. Give each table as NAME=PATH.")
    return labels


class StudyScores:
    """A table that has a study's columns. Its conditions may come from studies whose items differ."""

    def __init__(self, table: pl.DataFrame) -> None:
        needless = ("asked", MARK, "domain", "same_source", "withheld", "descriptive")
        aligned = _with_shared_f1_items(_with_shared_stories(_without_false_twins(table)))
        self._table = aligned.drop(needless, strict=False)
        sides = table.group_by(_SIDE).agg(pl.col("same_source", "withheld").any(), pl.col("asked").first())
        self._sides = {tuple(row.pop(key) for key in _SIDE): row for row in sides.to_dicts()}

    def scores(self) -> dict[tuple[str, ...], Scores]:
        """By benchmark, metric and condition, as the study itself had them."""
        found = dict[tuple[str, ...], Scores]()
        for _, rows in self._table.group_by("benchmark", "metric", maintain_order=True):
            own = {
                name: pl.col(column)
                for name, column in (("task", "average_task"), ("gold", "f1_gold"), ("chosen", "f1_chosen"))
                if name == "chosen" or rows[column].null_count() < len(rows)
            }
            if rows.head(1).select(IS_CORRECTED).item():
                own |= {"score": pl.col("judge_score"), "rated": pl.col("score").fill_null(float("nan"))}
            found |= scores_by(rows.with_columns(**own), *_SIDE)
        return found

    def about(self, benchmark: str, metric: str, *conditions: str) -> Row:
        """The columns of `ABOUT`. Laid over an estimate, they remove the p-values of a distrusted judge."""
        sides = [self._sides[benchmark, metric, name] for name in conditions]
        row: Row = {name: any(side[name] for side in sides) for name in ("same_source", "withheld")}
        row["asked_differently"] = ", ".join(differing(*(_manner(side["asked"]) for side in sides))) or None
        return row | ({"p_value": None, "p_equivalence": None} if row["withheld"] else {})


def _manner(cell: str | None) -> Manner:
    try:
        return dict(json.loads(cell or "{}"))
    except (ValueError, TypeError):
        raise TomflowError(f"The column asked has {cell!r:.60}, which is not as a study wrote it.") from None


def _without_false_twins(table: pl.DataFrame) -> pl.DataFrame:
    """An id may be only a row's number. Two items that share one and ask different things are not paired."""
    kinds = table.select(*_ITEM, MARK).unique().group_by(_ITEM).len()
    changed = kinds.filter(pl.col("len") > 1).sort(_ITEM)
    for (name,), own in changed.partition_by("benchmark", as_dict=True).items():
        _say(
            f"On {name}, {len(own)} of {len(kinds.filter(benchmark=name))} ids stand for different questions in "
            f"different studies, such as {own['item_id'][0]}. Those items are not paired between the studies."
        )
    return table.with_columns(item_id=pl.concat_str("item_id", MARK, separator="\n")) if len(changed) else table


def _with_shared_stories(table: pl.DataFrame) -> pl.DataFrame:
    """Items that any study counts as one story are one story, which gives the wider interval."""
    disputed = table.select(*_ITEM, "cluster").unique().filter(pl.len().over(_ITEM) > 1)["benchmark"].unique().sort()
    for name in disputed:
        own = pl.col("benchmark") == name
        links = table.filter(own).select("condition", "cluster", "item_id").unique()
        items = links["item_id"].rank("dense").to_numpy().astype(int) - 1
        stories = links.select(pl.struct("condition", "cluster").rank("dense")).to_series().to_numpy() + items.max()
        graph = coo_array((np.ones(len(links)), (items, stories)), shape=(stories.max() + 1,) * 2)
        links = links.with_columns(joined=pl.Series(connected_components(graph, directed=False)[1][items]))
        counts = links.group_by("condition").agg(pl.col("cluster", "joined").n_unique())
        if (counts["joined"] < counts["cluster"]).any():
            _say(
                f"The studies group the items of {name} into different stories. Items that share a story in any of "
                f"them count as one story, which leaves {links['joined'].n_unique()}."
            )
        joined = pl.col("item_id").replace_strict(dict(links.select("item_id", "joined").rows()), default=None)
        table = table.with_columns(cluster=pl.when(own).then(joined.cast(pl.String)).otherwise("cluster"))
    return table


def _with_shared_f1_items(table: pl.DataFrame) -> pl.DataFrame:
    """Macro-F1 is of a whole set of items, so it cannot leave out the unpaired ones later."""
    if table["f1_gold"].null_count() == len(table):
        return table
    sides, test = pl.struct("condition", "seed").n_unique(), ("benchmark", "metric")
    kept = table.filter(pl.col("f1_gold").is_null() | (sides.over(*test, "item_id") == sides.over(test)))
    if len(kept) < len(table):
        _say("Macro-F1 is worked out on the items that every condition has.")
    return kept


def _say(note: str) -> None:
    print(note, file=sys.stderr)
