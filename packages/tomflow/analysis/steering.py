"""What steering does: to the scenes that a model writes, and to its scores."""

from collections.abc import Mapping

import polars as pl

from tomflow.analysis.evidence import Comparison, Evidence
from tomflow.probing import ZERO
from tomflow_probe.affect import affect
from tomflow_stats.comparison import EFFECTS, ESTIMATE, PARTS, adjusted, columns, effect_row, parts_row
from tomflow_stats.pairing import paired, paired_means, scores_by
from tomflow_stats.parts import parts

DIRECTIONS = (
    columns(pl.String, "checkpoint direction")
    | columns(pl.Int64, "layer n_pairs n_masked")
    | columns(pl.Float64, "norm mean_cosine least_cosine length_spread cosine_with_contrast")
    | columns(pl.Float64, "coefficient largest_plus largest_minus")
    | columns(pl.String, "basis")
)
_COHERENCE = (
    columns(pl.String, "checkpoint")
    | columns(pl.Float64, "coefficient")
    | columns(pl.Boolean, "scrambled")
    | columns(pl.Float64, "coherence")
    | columns(pl.Int64, "n_texts n_unjudged")
)
_DOSES = (
    columns(pl.String, "condition direction measure against")
    | columns(pl.Float64, "dose value baseline_value")
    | ESTIMATE
)


def coherence(scores: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """From the judges' mean score of each text, by checkpoint."""
    score = pl.col("score")
    tables = [
        table.group_by("coefficient", "scrambled")
        .agg(coherence=score.mean(), n_texts=pl.len(), n_unjudged=score.null_count())
        .sort("scrambled", "coefficient")
        .with_columns(checkpoint=pl.lit(name))
        .select(pl.col(column).cast(kind) for column, kind in _COHERENCE.items())
        for name, table in scores.items()
    ]
    return pl.concat([pl.DataFrame(schema=_COHERENCE), *tables])


def doses(evidence: Evidence, scenes: Mapping[str, pl.DataFrame], lexicon: pl.DataFrame | None) -> pl.DataFrame:
    """Each measure at each dose, against the unsteered model and the random direction. A measure is one Holm family."""
    if not scenes or lexicon is None:
        return pl.DataFrame(schema=_DOSES)
    measured = []
    for label in (label for label in evidence.spec.checkpoints if label.name in scenes):
        table = scenes[label.name]
        measures = affect(table["text"], lexicon).with_columns(names_state=table["names_state"].cast(pl.Float64))
        keys = table.select("direction", "dose", "cluster", item_id="cluster")
        long = keys.hstack(measures).unpivot(index=keys.columns, variable_name="measure", value_name="score")
        measured.append(long.with_columns(condition=pl.lit(label.condition), seed=pl.lit(label.seed, pl.Int64)))
    scores, rows = scores_by(pl.concat(measured), "condition", "measure", "direction", "dose"), []
    for (condition, measure, direction, dose), own in scores.items():
        for against, key in {"unsteered": ("", 0.0), "random": ("random", dose)}.items():
            if direction not in ("", key[0]):
                other = scores[condition, measure, *key]
                row = {"condition": condition, "direction": direction, "measure": measure, "against": against}
                means = dict(zip(("value", "baseline_value"), paired_means(own, other), strict=True))
                rows.append(row | {"dose": dose} | means | paired(own, other).summary(evidence.stats.confidence))
    return adjusted(rows, _DOSES, by="measure").sort("condition", "measure", "against", "direction", "dose")


def steered(evidence: Evidence) -> pl.DataFrame:
    """Each steered condition against the same weights unsteered, and against the random direction of its sign."""
    rows = []
    for label in evidence.conditions.values():
        if label.steering in (None, ZERO):
            continue
        zero, unsteered, random = (
            label.model_copy(update={"steering": push})
            for push in (ZERO, None, f"random_{str(label.steering).partition('_')[2]}")
        )
        others = {"unsteered": zero if zero.condition in evidence.conditions else unsteered, "random": random}
        for against, other in others.items():
            comparison = Comparison(label, other)
            for test in evidence.tests(comparison) if other != label else ():
                row = effect_row(*evidence.sides(comparison, *test), evidence.stats)
                row |= parts_row(parts(*evidence.sides(comparison, *test)), evidence.stats.confidence)
                rows.append(row | evidence.described(comparison, *test) | {"against": against})
    return adjusted(
        rows, EFFECTS | columns(pl.String, "metric model against") | columns(pl.Boolean, "withheld") | PARTS
    )
