"""The effects of training, and those between models: on each test, by domain, step and template, and on rewrites."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, product
from statistics import fmean

import numpy as np
import polars as pl

from tomflow.runtime.labels import Label
from tomflow.steps.stats.evidence import ACROSS_MODELS, Comparison, Evidence
from tomflow.steps.stats.moves import MOVES, moves, what_moved
from tomflow.steps.train.plan import TrainingFacts
from tomflow.study.claims import UNTRAINED
from tomflow_stats.comparison import (
    EFFECTS,
    ESTIMATE,
    INTERACTIONS,
    PARTS,
    Row,
    adjusted,
    columns,
    corrected,
    effect_row,
    interaction_rows,
    interaction_table,
    parts_row,
)
from tomflow_stats.pairing import Scores
from tomflow_stats.parts import parts
from tomflow_stats.power import detectable

_ABOUT = columns(pl.String, "metric model arm stage")
_FLAGS = columns(pl.Boolean, "same_source withheld")
_INTERVAL = {name: kind for name, kind in ESTIMATE.items() if not name.startswith("p_")}
_CHANGE = _INTERVAL | _ABOUT | _FLAGS | PARTS
OVERALL = EFFECTS | _ABOUT | _FLAGS | columns(pl.String, "grader against") | columns(pl.Boolean, "declared") | MOVES
OVERALL |= columns(pl.Float64, "ability_detectable") | ACROSS_MODELS
BY_DOMAIN = INTERACTIONS | columns(pl.String, "benchmarks")
BY_STEP = columns(pl.String, "benchmark condition") | {"steps_trained": pl.Float64, "final": pl.Boolean} | _CHANGE
BY_TEMPLATE = columns(pl.String, "benchmark template condition baseline") | _CHANGE
ON_REWRITES = columns(pl.String, "benchmark original metric condition") | ESTIMATE | {"withheld": pl.Boolean} | PARTS


def effects(evidence: Evidence, claims: pl.DataFrame) -> pl.DataFrame:
    """An effect that a claim declares is corrected within the claims. The rest are a family of their own."""
    keys = ("condition", "baseline", "benchmark", "metric")
    plain = claims.filter(pl.col("minus").is_null()).select(*keys, "p_adjusted", "p_moved_adjusted")
    declared, rows, stats = {row[: len(keys)]: row[len(keys) :] for row in plain.rows()}, [], evidence.stats
    for against, comparison in evidence.comparisons():
        for test in evidence.tests(comparison):
            change = parts(*(sides := evidence.sides(comparison, *test)))
            row = effect_row(*sides, stats) | evidence.described(comparison, *test)
            row |= moves(evidence, comparison, [test], change)
            row["ability_detectable"] = change.ability and detectable(change.ability, stats.confidence, stats.power)
            rows.append(row | {"against": against, "declared": tuple(map(row.get, keys)) in declared})
    exploratory = zip(*(corrected(rows, column, by="declared") for column in ("p_value", "p_moved")), strict=True)
    for row, usual in zip(rows, exploratory, strict=True):
        row["p_adjusted"], row["p_moved_adjusted"] = declared.get(tuple(map(row.get, keys)), usual)
        row["moved"] = what_moved(row, stats.alpha)
    return pl.DataFrame(rows, schema=OVERALL)


def interactions(evidence: Evidence) -> pl.DataFrame:
    """For every two arms of different domains, on the tests that show transfer for both."""
    rows, arms = [], evidence.spec.arms
    for one, other in combinations(evidence.trained, 2):
        taught = {arms[str(label.arm)].domain for label in (one, other)} - {None}
        if len({(label.model, label.stage, label.follows_sft) for label in (one, other)}) > 1 or len(taught) < 2:
            continue
        comparison, tests = Comparison(one, other), defaultdict(list)
        for name, each in evidence.benchmarks.items():
            for metric in evidence.leading(comparison, name)[:1]:
                if each.domain and not evidence.same_source(comparison, name) and not evidence.withheld(name, metric):
                    tests[each.domain].append((name, metric))
        domains = {domain: [evidence.sides(comparison, *test) for test in own] for domain, own in tests.items()}
        for row in interaction_rows(domains, evidence.stats.confidence):
            used = (" + ".join(name for name, _ in tests[row[side]]) for side in ("domain", "other_domain"))
            rows.append(row | comparison.names | {"benchmarks": " against ".join(used)})
    return interaction_table(rows, BY_DOMAIN, evidence.stats.alpha)


def curves(evidence: Evidence, facts: Mapping[str, TrainingFacts]) -> pl.DataFrame:
    """The change from the untrained model at each checkpoint. `facts` are the training jobs', by final checkpoint."""
    steps = defaultdict(list)
    for label in evidence.spec.checkpoints:
        if label.arm and not label.steering:
            run = facts[label.model_copy(update={"step": None}).name]
            steps[label.condition].append(label.step if label.step and label.step <= run.steps else run.last_kept)
    intermediate = [evidence.comparison(label, UNTRAINED) for label in evidence.conditions.values() if label.step]
    followed, rows = {test for comparison in intermediate for test in evidence.tests(comparison)}, []
    for condition, reached in steps.items():
        comparison = evidence.comparison(evidence.conditions[condition], UNTRAINED)
        for test in (test for test in evidence.tests(comparison) if test in followed):
            rows.append(
                _split(*evidence.sides(comparison, *test), evidence)
                | evidence.described(comparison, *test)
                | {"steps_trained": fmean(reached), "final": not comparison.label.step}
            )
    return pl.DataFrame(rows, schema=BY_STEP)


def by_template(evidence: Evidence) -> pl.DataFrame:
    rows = []
    scores = evidence.kept.by_template
    for name in evidence.benchmarks:
        templates = evidence.kept.templates.get(name, [])
        for _, comparison in evidence.comparisons() if templates else ():
            own = (
                test
                for test in evidence.tests(comparison)
                if test[0] == name and (*test, comparison.label.condition, templates[0]) in scores
            )
            for test, template in product(own, templates):
                after, before = (scores[*test, side, template] for side in comparison.names.values())
                summary = _split(after, before, evidence)
                rows.append(summary | evidence.described(comparison, *test) | {"template": template})
    return pl.DataFrame(rows, schema=BY_TEMPLATE)


def rewrites(evidence: Evidence) -> pl.DataFrame:
    """Each condition's score on rewritten items minus that on the originals, which it may have met in pretraining."""
    rows = []
    for (name, metric, condition), rewritten in evidence.scores.items():
        label: Label = evidence.conditions[condition]
        benchmark = evidence.benchmarks[name].rewrites
        if benchmark and not label.step and (original := evidence.scores.get((benchmark, metric, condition))):
            # A rewritten story has another text, and so by default another cluster.
            places = np.searchsorted(original.items, rewritten.items).clip(max=max(len(original.items) - 1, 0))
            aligned = replace(rewritten, clusters=original.clusters[places]) if len(original.items) else rewritten
            withheld = evidence.withheld(name, metric) or evidence.withheld(benchmark, metric)
            names = {"benchmark": name, "original": benchmark, "metric": metric, "condition": condition}
            summary = _split(aligned, original, evidence)
            rows.append(names | summary | {"withheld": withheld} | ({"p_value": None} if withheld else {}))
    return adjusted(rows, ON_REWRITES)


def _split(after: Scores, before: Scores, evidence: Evidence) -> Row:
    change = parts(after, before)
    return change.whole.summary(evidence.stats.confidence) | parts_row(change, evidence.stats.confidence)
