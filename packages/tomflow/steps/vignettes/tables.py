"""What became of each writer's drafts, and whether a model does better on vignettes that its family wrote."""

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.stats.evidence import Evidence
from tomflow.steps.vignettes.plan import VIGNETTES, VignettesFacts
from tomflow_core.metric_columns import metric_is
from tomflow_core.metrics import Metric
from tomflow_core.store import read_manifest
from tomflow_data.sources import SUBTEXT
from tomflow_report.cells import named_test, p_of, plain, with_interval
from tomflow_stats.comparison import Row, adjusted, columns
from tomflow_stats.effects import Effect, weighted
from tomflow_stats.pairing import paired
from tomflow_synth.briefs import VARIANTS

_GENERATORS = (
    columns(pl.String, "benchmark metric writer model")
    | columns(pl.Float64, "value ci_low ci_high")
    | columns(pl.Int64, "n_items")
    | columns(pl.Boolean, "own")
    | columns(pl.Float64, "advantage advantage_ci_low advantage_ci_high p_value p_adjusted")
)
_DRAFTS = columns(pl.String, "benchmark variant outcome") | columns(pl.Int64, "n_drafts")
_SHIPPED = "tomflow"
TABLES = (
    Table(
        "generators",
        _GENERATORS,
        {"Test": named_test, "Written by": plain("writer"), "Model": plain("model")},
        {
            "Score": with_interval("value", signed=False),
            "Items": plain("n_items"),
            "Advantage on its own": with_interval("advantage", "advantage_"),
            "Holm p": p_of("p_adjusted"),
        },
    ),
    Table(
        "drafts",
        _DRAFTS,
        {"Test": named_test, "Variant": plain("variant"), "Outcome": plain("outcome")},
        {"Drafts": plain("n_drafts")},
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    return {"generators": _generators(evidence), "drafts": _drafts(task)}


def _drafts(task: Task) -> pl.DataFrame:
    rows: list[tuple[object, ...]] = []
    for name, job in task.sources(VIGNETTES.kind).items():
        rows += [(name, variant, "kept", job.facts(VignettesFacts).kept.get(variant, 0)) for variant in VARIANTS]
        rows += [(name, *reason.split(": "), count) for reason, count in read_manifest(job.directory).dropped.items()]
    return pl.DataFrame(rows, schema=_DRAFTS, orient="row").sort("benchmark", "variant", maintain_order=True)


def _generators(evidence: Evidence) -> pl.DataFrame:
    """Each untrained model's implicit score on each writer's vignettes."""
    sets = {name: each for name, each in evidence.benchmarks.items() if each.origin == SUBTEXT.name}
    families = {name: facts.family for name, facts in evidence.spec.models.items()}
    own = evidence.untrained_scores.filter(
        pl.col("benchmark").is_in(list(sets) if any(each.writer for each in sets.values()) else []),
        metric_is(lambda metric: metric.but(mode=None) == Metric("implicit")),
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
    return adjusted(rows, _GENERATORS)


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
