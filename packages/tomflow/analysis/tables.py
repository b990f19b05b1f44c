"""All of a study's tables of estimates."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from tomflow.analysis import effects, scores
from tomflow.analysis.beliefs import beliefs
from tomflow.analysis.claims import claims
from tomflow.analysis.corrected import with_corrected
from tomflow.analysis.evidence import Evidence
from tomflow.analysis.formats import WORDS, formats
from tomflow.analysis.habits import Habits, habits
from tomflow.analysis.inside import Measurements, inside_tables
from tomflow.analysis.leanings import with_names
from tomflow.analysis.people import people
from tomflow.analysis.reliability import reliabilities
from tomflow.analysis.trust import Control, trust_in, with_trust
from tomflow.plan.stats import EstimatesSpec
from tomflow_benchmarks.grouping import Grouping
from tomflow_benchmarks.locating import rules_of
from tomflow_core.records import Item
from tomflow_stats.tables import EARNED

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
    controls: Mapping[str, Sequence[Control]],
) -> dict[str, pl.DataFrame]:
    """`training` holds the facts of each training job, by its final checkpoint. `controls` are by benchmark."""
    confidence, overall, parts, trusts, split, groupings = spec.stats.confidence, [], [], [], [], {}
    for each in spec.benchmarks:
        rules, own = rules_of(each.source, each.protocol), items[each.name]
        grouping = groupings[each.name] = Grouping(rules, own)
        marked = habits(verdicts.filter(benchmark=each.name), own, grouping, private=each.private)
        split.append(Habits(with_corrected(marked.verdicts, own, grouping), marked.leanings))
        overall.append(scores.scores(split[-1].verdicts, own, rules.average, confidence))
        parts.append(scores.breakdowns(split[-1].verdicts, own, grouping, each.breakdowns, rules.average, confidence))
        trusts.append(trust_in(agreement, each.name, own, spec.min_agreement, controls.get(each.name, ())))
    rows = [{"checkpoint": label.name, **label.model_dump()} for label in spec.checkpoints]
    labels, trust = pl.DataFrame(rows, schema={"checkpoint": pl.String, **_LABELS}), pl.concat(trusts)
    labelled = labels.join(pl.concat(overall), on="checkpoint", maintain_order="left_right")
    found = Habits(pl.concat(each.verdicts for each in split), pl.concat(each.leanings for each in split))
    scored = with_trust(labelled.select(*overall[0].columns, *_LABELS), trust)
    scored = with_names(_earned_last(scored), found.leanings)
    evidence = Evidence(spec, found, items, groupings, scored)
    verdicts_on_claims = claims(evidence)
    return {
        "scores": scored,
        "breakdowns": _earned_last(with_trust(pl.concat(parts), trust)),
        "effects": effects.effects(evidence, verdicts_on_claims),
        "claims": verdicts_on_claims,
        "interactions": effects.interactions(evidence),
        "formats": formats(evidence),
        "people": people(evidence, participants),
        "curves": effects.curves(evidence, training),
        "templates": effects.by_template(evidence),
        "rewrites": effects.rewrites(evidence),
        "beliefs": beliefs(evidence),
        "reliability": reliabilities(evidence),
        "agreement": agreement,
        **inside_tables(evidence, scored, measurements),
    }


def _earned_last(table: pl.DataFrame) -> pl.DataFrame:
    """Released columns keep their places, for programs that count them."""
    return table.select(pl.exclude(*EARNED), *EARNED)
