"""How far each benchmark's judge can be trusted, and so whether anything is concluded from it."""

from collections.abc import Mapping, Sequence

import polars as pl

from tomflow_core.records import Item

Control = Mapping[str, float]
"""The share of full marks for reference answers on their `own` items, and `swapped` between items."""

_ENOUGH_RATED = 30
"""With fewer of a benchmark's own answers scored by people, the calibration sample speaks for a judge."""
_LEAST_LEAD = 0.5
"""By so much must a judge favour a reference answer on its own item over the same answer on another."""


def trust_in(
    agreement: pl.DataFrame, benchmark: str, items: list[Item], least: float, controls: Sequence[Control] = ()
) -> pl.DataFrame:
    """A judge passes on its kappa's lower bound. One that could not be measured is too low.

    `controls` are those of the benchmark's rubric judges. A panel gives its median, so it fails if half of them do.
    """
    sample = agreement.filter("decides", pl.col("benchmark").is_null())
    if any(item.wrong_answers for item in items):
        # Here similarity compares a reply with wrong answers, which a sample does not have.
        sample = sample.filter(pl.col("grader") != "similarity")
    own = agreement.filter("decides", pl.col("n_answers") >= _ENOUGH_RATED, benchmark=benchmark)
    calibrated = (
        pl.concat([own, sample])
        .unique("grader", keep="first", maintain_order=True)
        .select(
            "grader",
            judge_kappa="kappa",
            judge_kappa_ci_low="ci_low",
            judge_kappa_ci_high="ci_high",
            withheld=(pl.col("ci_low") < least).fill_null(value=True),
        )
    )
    failures = sum(each["own"] - each["swapped"] < _LEAST_LEAD for each in controls)
    control = pl.DataFrame({"grader": "rubric", "failed_control": 2 * failures >= len(controls)}).head(bool(controls))
    return calibrated.join(control, on="grader", how="full", coalesce=True, maintain_order="left").with_columns(
        benchmark=pl.lit(benchmark), withheld=pl.any_horizontal("withheld", "failed_control")
    )


def with_trust(table: pl.DataFrame, trust: pl.DataFrame) -> pl.DataFrame:
    joined = table.join(trust, on=["benchmark", "grader"], how="left", maintain_order="left")
    return joined.with_columns(pl.col("withheld").fill_null(value=False))
