"""How far each benchmark's judge agrees with people, and so whether anything is concluded from it."""

import polars as pl

from tomflow_core.records import Item

_ENOUGH_RATED = 30
"""With fewer of a benchmark's own answers scored by people, the calibration sample speaks for a judge."""


def trust_in(agreement: pl.DataFrame, benchmark: str, items: list[Item], least: float) -> pl.DataFrame:
    """The agreement that speaks for a benchmark's judge. One that could not be measured is too low."""
    sample = agreement.filter("decides", pl.col("benchmark").is_null())
    if any(item.options or item.foil or "hidden_options" in item.details for item in items):
        # Here similarity compares a reply with wrong answers, which a sample does not have.
        sample = sample.filter(pl.col("grader") != "similarity")
    own = agreement.filter("decides", pl.col("n_answers") >= _ENOUGH_RATED, benchmark=benchmark)
    return (
        pl.concat([own, sample])
        .unique("grader", keep="first", maintain_order=True)
        .with_columns(benchmark=pl.lit(benchmark))
        .select(
            "benchmark",
            "grader",
            judge_kappa="kappa",
            judge_kappa_ci_low="ci_low",
            judge_kappa_ci_high="ci_high",
            withheld=(pl.col("kappa") < least).fill_null(value=True),
        )
    )


def with_trust(table: pl.DataFrame, trust: pl.DataFrame) -> pl.DataFrame:
    joined = table.join(trust, on=["benchmark", "grader"], how="left", maintain_order="left")
    return joined.with_columns(pl.col("withheld").fill_null(value=False))
