"""Does a model do better on vignettes that it, or one of its family, wrote?"""

import polars as pl

from tomflow.analysis.evidence import Evidence
from tomflow_data.sources import SUBTEXT
from tomflow_stats.comparison import Row, adjusted, columns
from tomflow_stats.effects import Effect, weighted
from tomflow_stats.pairing import paired

_SCHEMA = (
    columns(pl.String, "benchmark metric writer model")
    | columns(pl.Float64, "value ci_low ci_high")
    | columns(pl.Int64, "n_items")
    | columns(pl.Boolean, "own")
    | columns(pl.Float64, "advantage advantage_ci_low advantage_ci_high p_value")
)
_SHIPPED = "tomflow"


def generators(evidence: Evidence, scores: pl.DataFrame) -> pl.DataFrame:
    """Each untrained model's implicit score on each writer's vignettes."""
    sets = {name: each for name, each in evidence.benchmarks.items() if each.origin == SUBTEXT.name}
    families = {name: facts.family for name, facts in evidence.spec.models.items()}
    own = scores.filter(
        pl.col("benchmark").is_in(list(sets) if any(each.writer for each in sets.values()) else []),
        pl.col("metric").is_in(["implicit_likelihood", "implicit_generation"]),
        pl.col("steering").is_null(),
        stage="base",
        withheld=False,
    )
    rows, taken = list[Row](), set(own.select("benchmark", "metric", "model").rows())
    for row in own.sort("metric", "benchmark", maintain_order=True).to_dicts():
        here, metric, family = sets[row["benchmark"]], row["metric"], families[row["model"]]
        rows.append(row := row | {"writer": here.writer or _SHIPPED, "p_value": None})
        row["own"] = here.writer_family == family
        if row["own"]:
            neutral = {
                rival: [
                    name
                    for name, each in sets.items()
                    if each.source == here.source and each.writer_family not in (family, families[rival])
                    if {(name, metric, row["model"]), (name, metric, rival)} <= taken
                ]
                for rival in families
                if families[rival] != family and (here.name, metric, rival) in taken
            }
            effect = _advantage(evidence, metric, row["model"], here.name, neutral)
            low, high = effect.interval(evidence.stats.confidence)
            row |= {"advantage": effect.value, "advantage_ci_low": low, "advantage_ci_high": high}
            row["p_value"] = effect.p_value()
    return adjusted(rows, _SCHEMA)


def _advantage(evidence: Evidence, metric: str, model: str, here: str, neutral: dict[str, list[str]]) -> Effect:
    """Its lead over each rival on these vignettes, minus that on those which neither's family wrote.

    So an easy set gives no advantage, and nor does a rival's advantage on its own.
    """
    compared = {rival: sets for rival, sets in neutral.items() if sets}
    leads = [
        (weight / len(compared), paired(*(evidence.scores[name, metric, f"{each}.base"] for each in (model, rival))))
        for rival, sets in compared.items()
        for name, weight in ({here: 1.0} | dict.fromkeys(sets, -1 / len(sets))).items()
    ]
    return weighted(*leads) if leads else Effect([])
