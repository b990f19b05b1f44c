"""From verdicts to the evidence that every table is made from."""

from collections.abc import Mapping, Sequence

import polars as pl

from tomflow.steps.stats import scores
from tomflow.steps.stats.corrected import with_corrected
from tomflow.steps.stats.evidence import Evidence
from tomflow.steps.stats.formats import WORDS
from tomflow.steps.stats.habits import Habits, habits
from tomflow.steps.stats.leanings import with_names
from tomflow.steps.stats.plan import EstimatesSpec
from tomflow.steps.stats.trust import Control, trust_in, with_trust
from tomflow_benchmarks.grouping import Grouping
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_core.records import Item
from tomflow_stats.comparison import columns, with_intervals
from tomflow_stats.tables import EARNED, SUMMARY

_LABELS = columns(pl.String, "model arm stage") | columns(pl.Int64, "seed step") | columns(pl.String, "steering")
_TRUST = with_intervals("judge_kappa") | columns(pl.Boolean, "withheld failed_control")
_HABITS = {"habit_name": pl.String, "habit_share": pl.Float64, "blind_rule": pl.String}
SCORES = columns(pl.String, "checkpoint benchmark metric") | SUMMARY | _LABELS | _TRUST | EARNED | _HABITS
BREAKDOWNS = columns(pl.String, "checkpoint benchmark metric tag level") | SUMMARY | _TRUST | EARNED


def without_texts(verdicts: pl.DataFrame, checkpoint: str) -> pl.DataFrame:
    """One checkpoint's verdicts, as `gather` takes them."""
    return verdicts.with_columns(WORDS, checkpoint=pl.lit(checkpoint)).drop("response", "reasoning", "note")


def gather(
    spec: EstimatesSpec,
    verdicts: pl.DataFrame,
    items: Mapping[str, list[Item]],
    agreement: pl.DataFrame,
    controls: Mapping[str, Sequence[Control]],
) -> Evidence:
    """`controls` are by benchmark."""
    confidence, overall, parts, trusts, split, groupings = spec.stats.confidence, [], [], [], [], {}
    for each in spec.benchmarks:
        rules, own = benchmark_named(each.source, each.protocol), items[each.name]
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
    scored = with_names(with_trust(labelled, trust), found.leanings).select(*SCORES)
    return Evidence(spec, found, items, groupings, scored, with_trust(pl.concat(parts), trust).select(*BREAKDOWNS))
