"""The verdicts behind the metrics in which people's sample corrects a judge, and whether that sample is one."""

from collections.abc import Sequence
from itertools import takewhile

import polars as pl

from tomflow_benchmarks.grouping import Grouping
from tomflow_core.metric_columns import WHOEVER_SCORED, metric_as
from tomflow_core.metrics import CORRECTED, PEOPLE
from tomflow_core.records import Item
from tomflow_data.sampling import shuffled_stories

SHEET_SEEDS = range(100)
"""A sheet does not say which seed drew it, so these are tried."""
_MOST_SHEETS = 3
"""Of different seeds. Enough short draws would add up to any choice of stories."""
_MOST_SKIPPED = 0.02
"""Of a checkpoint's answers in the sample. They are not missing at random: one that came after the sheet lacks just
those in which it differs from the others."""
_REPLY = ["checkpoint", "measure", "item_id", "trial"]
_OF_HABITS = ("ability", "members", "expected", "read", "blind", "chance")


def sheet_order(items: Sequence[Item], seed: int) -> list[str]:
    """A sheet has the first so many of these stories."""
    return [story[0].cluster for story in shuffled_stories(items, f"sheet {seed}")]


def judged_and_rated(verdicts: pl.DataFrame) -> pl.DataFrame:
    """A judge's verdicts on each `measure` that people scored too, under the name of the corrected metric."""
    named = verdicts.filter(pl.col("grader") != "").with_columns(measure=WHOEVER_SCORED)
    judged, people = named.filter(pl.col("grader") != PEOPLE), named.filter(grader=PEOPLE)
    both = judged.join(people, on=["benchmark", "measure"], how="semi", maintain_order="left")
    return both.with_columns(metric=metric_as(lambda metric: metric.but(scorer=CORRECTED)))


def with_corrected(verdicts: pl.DataFrame, items: Sequence[Item], grouping: Grouping) -> pl.DataFrame:
    """For one benchmark. Each judged verdict of a metric that people scored is repeated, with theirs as `rated`.

    Any guess at a score leaves the correction valid, so a reply that the judge could not score gets the judge's mean.
    """
    people = verdicts.filter(grader=PEOPLE).with_columns(measure=WHOEVER_SCORED).select(*_REPLY, rated="score")
    judged = judged_and_rated(verdicts)
    drawn = pl.col("item_id").is_in(_sample(set(people["item_id"]), set(judged["item_id"]), items, grouping))
    skipped = pl.col("rated").filter(drawn).is_null().mean().over("checkpoint", "measure")
    corrected = judged.join(people, on=_REPLY, how="left", validate="m:1", maintain_order="left").with_columns(
        *(pl.lit(None, pl.Float64).alias(name) for name in _OF_HABITS),
        score=pl.coalesce("score", pl.col("score").mean().over("checkpoint", "measure"), 0.0),
        rated=pl.when(skipped <= _MOST_SKIPPED).then("rated").fill_null(float("nan")),
        grader=pl.lit(PEOPLE),
    )
    return pl.concat([verdicts.with_columns(rated=pl.lit(None, pl.Float64)), corrected.drop("measure")], how="diagonal")


def _sample(rated: set[str], judged: set[str], items: Sequence[Item], grouping: Grouping) -> list[str]:
    """All items and groups of the stories that people scored, or none if those were not drawn at random."""
    stories = {item.cluster for item in items if item.item_id in rated}
    if not stories or not _were_drawn(stories, [item for item in items if item.item_id in judged]):
        return []
    members = {item.item_id: [item] for item in items} | {name: list(g.items) for name, g in grouping.groups.items()}
    return [name for name, own in members.items() if all(item.cluster in stories for item in own)]


def _were_drawn(stories: set[str], items: Sequence[Item]) -> bool:
    one_of_each, draws = list({item.cluster: item for item in items}.values()), list[set[str]]()
    for seed in SHEET_SEEDS:
        draws.append(set(takewhile(stories.__contains__, sheet_order(one_of_each, seed))))
        if set().union(*sorted(draws, key=len)[-_MOST_SHEETS:]) == stories:
            return True
    return False
