"""What each checkpoint's habits of answering earn on one test, and which habits those are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import polars as pl

from tomflow_benchmarks.blind import Blind
from tomflow_benchmarks.grouping import Grouping
from tomflow_benchmarks.pairs import rivals
from tomflow_core.metric_columns import metric_as
from tomflow_core.metrics import PEOPLE
from tomflow_core.records import Item
from tomflow_stats.comparison import columns
from tomflow_stats.habits import Questions

_OWN = columns(pl.Float64, "ability expected read blind chance") | columns(pl.Int64, "blind_choice guess")
LEANINGS = columns(pl.String, "checkpoint benchmark metric habit_name") | columns(
    pl.Float64, "habit_share pull gold_pull fit gold_fit worth"
)
_READABLE = "an answer that can be read"
WAY = pl.concat_str("trial", metric_as(lambda metric: metric.mode), separator="/").alias("way")
"""The same for a group's verdict and for those on its items."""
ON_A_REPLY = (pl.col("request_id") != "") & (pl.col("grader") != PEOPLE)


@dataclass(frozen=True)
class Habits:
    verdicts: pl.DataFrame
    """With these columns, which are empty where the score does not come from choices:

    - `ability`: the part of the score that the checkpoint's habits do not explain.
    - `members`: for a group, the mean ability on its items. One without options gives its score.
    - `read`: whether the reply, or all those of a group, could be read.
    - `expected`, `blind` and `chance`: what its habits, the best blind rule and guessing would earn.
    - `blind_choice` and `guess`: the option that each of the last two takes, for a metric that is no mean.
    """
    leanings: pl.DataFrame
    """For each named habit: how far the answers and the gold `pull` that way and `fit` it, and its `worth`."""


def habits(verdicts: pl.DataFrame, items: Sequence[Item], grouping: Grouping, *, private: bool = False) -> Habits:
    """For one benchmark's verdicts, which have a column `checkpoint`."""
    numbered, by_id = verdicts.with_row_index("row"), {item.item_id: item for item in items}
    own, leanings = [pl.DataFrame(schema={"row": pl.UInt32, **_OWN})], [pl.DataFrame(schema=LEANINGS)]
    choices = numbered.filter(pl.col("picks").list.len() > 0)
    blind = Blind([item for item in items if item.options], private=private)
    # Checkpoints that were asked alike share the work on the features.
    asked = choices.with_columns(
        asked=pl.concat_str("item_id", pl.col("order").cast(pl.List(pl.String)).list.join(","), separator="\n")
        .str.join("\n")
        .hash()
        .over("checkpoint", "metric")
    )
    for alike in asked.partition_by("asked"):
        parts = alike.partition_by("checkpoint", "metric")
        names, questions = _questions(parts[0], by_id, blind)
        for rows in parts:
            answers = rows["picks"].explode().to_numpy()
            split = questions.split(answers)
            found = (
                split.ability,
                split.expected,
                questions.read(answers),
                questions.earned(questions.blind),
                questions.chance,
            )
            values = dict(zip(_OWN, (*found, *map(questions.drawn, (questions.blind, questions.guess))), strict=True))
            own.append(pl.DataFrame({"row": rows["row"], **values}))
            leanings.append(_leanings(rows, names, questions, answers))
    split_items = numbered.join(pl.concat(own), on="row", how="left", maintain_order="left")
    whole = split_items.with_columns(members=pl.lit(None, pl.Float64)).update(_groups(split_items, grouping), on="row")
    return Habits(whole.sort("row").drop("row"), pl.concat(leanings))


def _questions(rows: pl.DataFrame, items: dict[str, Item], blind: Blind) -> tuple[list[str], Questions]:
    asked = [items[name] for name in rows["item_id"]]
    features = blind.features(rows.select("item_id", "order").rows())
    return features.names, Questions(
        features.values,
        gold=np.array([option == item.answer for item in asked for option in item.options], dtype=float),
        counts=np.array([len(item.options) for item in asked]),
        stories=np.array([item.cluster for item in asked]),
        weights=rows.select(1 / pl.len().over("item_id")).to_series().to_numpy(),
    )


def _leanings(rows: pl.DataFrame, names: list[str], questions: Questions, answers: np.ndarray) -> pl.DataFrame:
    own, gold, read = questions.leanings(answers), questions.gold_leanings, questions.share_read(answers)
    table = pl.DataFrame(
        {
            "habit_name": [*names, _READABLE],
            "habit_share": [*own.shares, read],
            "pull": [*own.pulls, 0.0],
            "gold_pull": [*gold.pulls, 0.0],
            "fit": [*own.fits, 0.0],
            "gold_fit": [*gold.fits, 0.0],
            "worth": [*(own.pulls * gold.pulls / rows["item_id"].n_unique()), read * questions.chance.mean()],
        }
    )
    return (
        rows.select("checkpoint", "benchmark", "metric")
        .head(1)
        .join(table.filter(pl.col("habit_name") != "", pl.col("habit_name").is_first_distinct()), how="cross")
    )


def _groups(verdicts: pl.DataFrame, grouping: Grouping) -> pl.DataFrame:
    """A habit gets a group right as often as it gets all its items right, taken singly.

    Two items with opposite answers allow better: whatever ignores the question gives each the other's answer exactly as
    often as it gets both right.
    """
    belonging = pl.DataFrame(
        [
            (name, item.item_id, rival)
            for name, group in grouping.groups.items()
            for item, rival in zip(group.items, rivals(group.items) or repeat(None), strict=False)
        ],
        schema={"group": pl.String, "item_id": pl.String, "rival": pl.Int64},
        orient="row",
    )

    def product(values: pl.Expr) -> pl.Expr:
        return pl.when(values.is_not_null().all()).then(values.product())

    swapped = pl.col("picks").list.get(pl.col("rival"), null_on_oob=True)
    earned = (
        verdicts.filter(ON_A_REPLY)
        .join(belonging, on="item_id", maintain_order="left")
        .with_columns(WAY, swapped=swapped)
        .group_by("checkpoint", "way", item_id="group")
        .agg(
            expected=pl.coalesce(product(pl.col("swapped")), product(pl.col("expected"))),
            members=pl.when(pl.col("ability").is_not_null().any()).then(pl.coalesce("ability", "score").mean()),
            read=pl.col("read").min(),
            blind=product(pl.col("blind")),
            chance=product(pl.col("chance")),
        )
        .drop_nulls("members")
    )
    # What describes a group's errors, as FANToM's diagnoses do, is no score of it.
    names = pl.DataFrame(
        [(name, group.metric) for name, group in grouping.groups.items()],
        schema={"item_id": pl.String, "stem": pl.String},
        orient="row",
    )
    stem = metric_as(lambda metric: metric.but(no_story=False, single_order=False).in_any_mode)
    return (
        verdicts.select("row", "checkpoint", "item_id", "score", WAY, stem=stem)
        .join(names, on=["item_id", "stem"])
        .join(earned, on=["checkpoint", "way", "item_id"])
        .select("row", "expected", "members", "read", "blind", "chance", ability=pl.col("score") - pl.col("expected"))
    )
