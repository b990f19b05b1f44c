"""The verdicts behind the metrics in which people's sample corrects a judge."""

import polars as pl

from tomflow_report.people import CORRECTED, PEOPLE, measure

_REPLY = ["checkpoint", "measure", "item_id", "trial"]
_OF_HABITS = ("ability", "members", "expected", "read", "blind", "chance")


def with_corrected(verdicts: pl.DataFrame) -> pl.DataFrame:
    """For one benchmark. Each judged verdict of a metric that people scored is repeated, with theirs as `rated`.

    Any guess at a score leaves the correction valid, so a reply that the judge could not score gets the judge's mean.
    """
    named = verdicts.filter(pl.col("grader") != "").with_columns(measure=measure())
    people = named.filter(grader=PEOPLE).select(*_REPLY, rated="score")
    corrected = (
        named.filter(pl.col("grader") != PEOPLE, pl.col("measure").is_in(people["measure"].unique().to_list()))
        .join(people, on=_REPLY, how="left", validate="m:1", maintain_order="left")
        .with_columns(
            *(pl.lit(None, pl.Float64).alias(name) for name in _OF_HABITS),
            metric=f"{CORRECTED}_" + pl.col("measure"),
            score=pl.coalesce("score", pl.col("score").mean().over("checkpoint", "measure"), 0.0),
            rated=pl.col("rated").fill_null(float("nan")),
            grader=pl.lit(PEOPLE),
        )
    )
    return pl.concat([verdicts.with_columns(rated=pl.lit(None, pl.Float64)), corrected.drop("measure")])
