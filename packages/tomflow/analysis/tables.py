"""All of a study's tables of estimates."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from tomflow.analysis import effects, scores
from tomflow.analysis.claims import claims
from tomflow.analysis.evidence import Evidence
from tomflow.analysis.formats import WORDS, formats
from tomflow.analysis.inside import Measurements, inside_tables
from tomflow.analysis.people import people
from tomflow.analysis.trust import trust_in, with_trust
from tomflow.plan.stats import EstimatesSpec
from tomflow_benchmarks.locating import rules_of
from tomflow_core.records import Item

_LABELS = {"model": pl.String, "arm": pl.String, "stage": pl.String, "seed": pl.Int64, "step": pl.Int64}
_LABELS |= {"steering": pl.String}


def without_texts(verdicts: pl.DataFrame, checkpoint: str) -> pl.DataFrame:
    """One checkpoint's verdicts, as `tables` takes them."""
    return verdicts.with_columns(WORDS, checkpoint=pl.lit(checkpoint)).drop("response", "reasoning", "note")


def tables(
    spec: EstimatesSpec,
    verdicts: pl.DataFrame,
    items: Mapping[str, list[Item]],
    agreement: pl.DataFrame,
    training: Mapping[str, Mapping[str, Any]],
    participants: pl.DataFrame | None,
    measurements: Measurements,
) -> dict[str, pl.DataFrame]:
    """`training` holds the facts of each training job, by its final checkpoint."""
    confidence, overall, parts, trusts = spec.stats.confidence, [], [], []
    for each in spec.benchmarks:
        own, average = verdicts.filter(benchmark=each.name), rules_of(each.source, each.protocol).average
        overall.append(scores.scores(own, items[each.name], average, confidence))
        parts.append(scores.breakdowns(own, items[each.name], each.breakdowns, average, confidence))
        trusts.append(trust_in(agreement, each.name, items[each.name], spec.min_agreement))
    rows = [{"checkpoint": label.name, **label.model_dump()} for label in spec.checkpoints]
    labels, trust = pl.DataFrame(rows, schema={"checkpoint": pl.String, **_LABELS}), pl.concat(trusts)
    labelled = labels.join(pl.concat(overall), on="checkpoint", maintain_order="left_right")
    scored = with_trust(labelled.select(*overall[0].columns, *_LABELS), trust)
    evidence = Evidence(spec, verdicts, items, scored)
    verdicts_on_claims = claims(evidence)
    return {
        "scores": scored,
        "breakdowns": with_trust(pl.concat(parts), trust),
        "effects": effects.effects(evidence, verdicts_on_claims),
        "claims": verdicts_on_claims,
        "interactions": effects.interactions(evidence),
        "formats": formats(evidence),
        "people": people(evidence, participants),
        "curves": effects.curves(evidence, training),
        "templates": effects.by_template(evidence),
        "rewrites": effects.rewrites(evidence),
        "agreement": agreement,
        **inside_tables(evidence, scored, measurements),
    }
