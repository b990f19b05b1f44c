"""People's gains from before a training to after it. Participants vary as seeds do."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tomflow_stats.effects import Effect
from tomflow_stats.pairing import code
from tomflow_stats.terms import Term


def tested_twice(scores: pl.DataFrame) -> set[str]:
    both = scores.group_by("participant").agg(pl.col("after").n_unique()).filter(after=2)
    return set(both["participant"])


def gain(scores: pl.DataFrame, participants: Sequence[str], source: str) -> Effect:
    """For one group's rows on one test: `participant`, `after`, `cluster`, `item_id` and `score`.

    Each participant's gain is their mean after minus their mean before, so the two forms of a test may differ. With
    one item, such as a total, this is the paired t test.
    """
    if not participants:
        return Effect([])
    sitting, sign = ("participant", "after"), pl.when("after").then(1).otherwise(-1)
    rows = scores.filter(pl.col("participant").is_in(participants)).with_columns(
        code("cluster"),
        share=sign * pl.col("score") / pl.len().over(sitting),
        error=sign * (pl.col("score") - pl.col("score").mean().over(sitting)) / pl.len().over(sitting),
    )
    names, person = np.unique(rows["participant"].to_numpy(), return_inverse=True)
    stories, story = np.unique(rows["cluster"].to_numpy(), return_inverse=True)
    errors = np.zeros((len(names), len(stories)))
    np.add.at(errors, (person, story), rows["error"].to_numpy())
    kept = slice(None if len(stories) > 1 else 0)
    means, n_items = np.bincount(person, rows["share"].to_numpy()), rows["item_id"].n_unique()
    return Effect([Term(means, errors[:, kept], stories[kept], tuple(names), n_items, source, people=True)])
