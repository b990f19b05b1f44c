"""Probes: accuracy by layer, the chosen layer, and whether training changed what a model represents."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.probes.plan import BASELINES, PROBES
from tomflow.steps.stats.evidence import Comparison, Evidence
from tomflow.study.claims import MODEL, UNTRAINED
from tomflow_probe.layers import best_of, layer_of, nested
from tomflow_report.cells import CHECKPOINT, named_test, plain, with_interval
from tomflow_stats.comparison import Row, columns
from tomflow_stats.effects import Effect, holm
from tomflow_stats.intervals import mean_score
from tomflow_stats.pairing import Scores, paired, scores_by

_INFLATION = 2
"""Each fold trains the others' probes. Where there is no signal, that up to doubles the variance of their mean."""
_PROBES = (
    columns(pl.String, "checkpoint task")
    | columns(pl.Int64, "layer")
    | columns(pl.Float64, "accuracy control_accuracy ci_low ci_high control_ci_low control_ci_high")
    | columns(pl.Int64, "n_items n_clusters")
    | columns(pl.String, "level")
)
_BASELINES = columns(pl.Float64, "words_accuracy words_ci_low words_ci_high") | columns(
    pl.Float64, "random_accuracy random_ci_low random_ci_high"
)
_CURVES = _PROBES | _BASELINES
_LAYERS = (
    _PROBES
    | columns(pl.Float64, "p_value p_adjusted")
    | columns(pl.Boolean, "found")
    | _BASELINES
    | columns(pl.Float64, "words_p_value words_p_adjusted random_p_value random_p_adjusted")
    | columns(pl.Boolean, "beats_control beats_words beats_random")
    | columns(pl.String, "verdict")
)
_FAILURES = {
    "control": "not above shuffled labels",
    "words": "not above the words",
    "random": "not above random weights",
}
"""What a probe must beat, and its verdict if that is the first which it is not shown to."""
NOT_RUN = "baselines not run"
_REPRESENTATIONS = (
    columns(pl.String, "condition baseline task level benchmark metric reading")
    | columns(pl.Float64, "probe probe_ci_low probe_ci_high probe_p_adjusted")
    | columns(pl.Float64, "score score_ci_low score_ci_high score_p_adjusted")
    | columns(pl.String, "against probe_verdict")
)
_READINGS = {
    ("changed", "changed"): "what it represents and what it says",
    ("same", "changed"): "only what it says",
    ("changed", "same"): "only what it represents",
    ("same", "same"): "neither",
    ("unclear", "changed"): "what it says; the probe is unclear",
    ("changed", "unclear"): "what it represents; the score is unclear",
}

_TASK = {"Task": plain("task"), "Only": plain("level")}
_PROBE = {
    "Layer": plain("layer"),
    "Accuracy": with_interval("accuracy", signed=False),
    "Control": with_interval("control_accuracy", "control_", signed=False),
    "Words": with_interval("words_accuracy", "words_", signed=False),
    "Random weights": with_interval("random_accuracy", "random_", signed=False),
}
TABLES = (
    Table("probes", _CURVES, CHECKPOINT | _TASK, _PROBE),
    Table(
        "layers",
        _LAYERS,
        CHECKPOINT | _TASK | {"Verdict": plain("verdict")},
        _PROBE | {"Stories": plain("n_clusters")},
        words={"verdict": ("found", *_FAILURES.values(), NOT_RUN)},
    ),
    Table(
        "representations",
        _REPRESENTATIONS,
        {"Condition": plain("condition"), "Against": plain("baseline")}
        | {**_TASK, "Test": named_test, "What differs": plain("reading")},
        {"In the probe": with_interval("probe", "probe_"), "In the score": with_interval("score", "score_")},
        words={
            "probe_verdict": ("higher", "lower", "same", "unclear"),
            "reading": (*_READINGS.values(), "unclear"),
            "against": (UNTRAINED, MODEL),
        },
    ),
)


class _Baselines(NamedTuple):
    """Of one model, task and level."""

    chosen: dict[str, pl.DataFrame]
    """By the prefix of its columns, each one's scores on the items."""
    by_layer: dict[int, Row]


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    outcomes = task.tables(PROBES.kind, "outcomes")
    return probe_tables(evidence, outcomes, task.tables(BASELINES.kind, "outcomes")) if outcomes else {}


def probe_tables(
    evidence: Evidence, outcomes: Mapping[str, pl.DataFrame], baselines: Mapping[str, pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    """`outcomes` are by checkpoint, and `baselines` by model."""
    confidence, labels = evidence.stats.confidence, {label.name: label for label in evidence.spec.checkpoints}
    rivals, curves, chosen, fitted = dict(_baselines(evidence, baselines)), [], [], []
    for checkpoint, task, level, rows in _probes(evidence, outcomes):
        names, label = {"checkpoint": checkpoint, "task": task, "level": level}, labels[checkpoint]
        others = rivals.get((label.model, task, level), _Baselines({}, {}))
        for (layer,), own in rows.group_by("layer", maintain_order=True):
            sides = {"": _by_item(own), "control_": _by_item(own, "control_correct")}
            curves.append(names | {"layer": layer} | _accuracies(sides, confidence) | others.by_layer.get(layer, {}))
        about = {"seed": pl.lit(label.seed, pl.Int64), "condition": pl.lit(label.condition)}
        about |= {"probe": pl.lit(task), "level": pl.lit(level, pl.String)}
        sides = {"": nested(rows), "control_": nested(rows, "control_")} | others.chosen
        sides = {prefix: side.with_columns(**about) for prefix, side in sides.items()}
        scores = {prefix: scores_by(side, "probe")[(task,)] for prefix, side in sides.items()}
        leads = {prefix: _paired(scores[""], side) for prefix, side in scores.items() if prefix}
        chosen.append(names | {"layer": layer_of(rows), "leads": leads} | _accuracies(sides, confidence))
        fitted.append(sides[""])
    layers = _judged(chosen, evidence.stats.alpha)
    working = {
        (task, level, labels[name].condition)
        for task, level, name in layers.filter("found").select("task", "level", "checkpoint").rows()
    }
    return {
        "probes": pl.DataFrame(curves, schema=_CURVES),
        "layers": layers,
        "representations": _representations(evidence, pl.concat(fitted), working),
    }


def _probes(
    evidence: Evidence, outcomes: Mapping[str, pl.DataFrame]
) -> Iterator[tuple[str, str, str | None, pl.DataFrame]]:
    """Each probe's owner, task, level and rows, in the clusters that the statistics count."""
    assert evidence.spec.probing
    for name, table in outcomes.items():
        for (task, level), rows in table.group_by("task", "level", maintain_order=True):
            clusters = evidence.groupings[evidence.spec.probing.tasks[task].benchmark].clusters
            yield name, task, level, rows.with_columns(cluster=pl.col("item_id").replace_strict(clusters))


def _baselines(
    evidence: Evidence, outcomes: Mapping[str, pl.DataFrame]
) -> Iterator[tuple[tuple[str, str, str | None], _Baselines]]:
    confidence = evidence.stats.confidence
    for model, task, level, rows in _probes(evidence, outcomes):
        words, random = nested(rows.filter(baseline="words"), choose=best_of), rows.filter(baseline="random")
        of_words = _accuracies({"words_": words}, confidence)
        by_layer = {
            layer: of_words | _accuracies({"random_": _by_item(own)}, confidence)
            for (layer,), own in random.group_by("layer")
        }
        yield (model, task, level), _Baselines({"words_": words, "random_": nested(random)}, by_layer)


def _by_item(rows: pl.DataFrame, column: str = "correct") -> pl.DataFrame:
    return rows.group_by("cluster", "item_id", maintain_order=True).agg(score=pl.col(column).mean())


def _paired(after: Scores, before: Scores) -> Effect:
    return Effect([replace(term, errors=term.errors * _INFLATION**0.5) for term in paired(after, before).terms])


def _accuracies(sides: Mapping[str, pl.DataFrame], confidence: float) -> Row:
    """`sides` are by the prefix of their columns. The probe itself has none."""
    row: Row = {}
    for prefix, side in sides.items():
        own = mean_score(side["score"].to_numpy(), side["cluster"].to_numpy(), confidence, _INFLATION)
        row |= {f"{prefix}accuracy": own.value, f"{prefix}ci_low": own.ci_low, f"{prefix}ci_high": own.ci_high}
        row |= {} if prefix else asdict(own)
    return row


def _judged(rows: list[Row], alpha: float) -> pl.DataFrame:
    """Each row has its `leads`. A probe must pass every test, so the three need no correction between them."""
    for rival in _FAILURES:
        leads = [row["leads"].get(f"{rival}_") for row in rows]
        values, prefix = [lead.p_value() if lead else None for lead in leads], "" if rival == "control" else f"{rival}_"
        for row, lead, p, corrected in zip(rows, leads, values, holm(values), strict=True):
            row |= {f"{prefix}p_value": p, f"{prefix}p_adjusted": corrected}
            row[f"beats_{rival}"] = (corrected is not None and corrected < alpha and lead.value > 0) if lead else None
    for row in rows:
        failed = next((rival for rival in _FAILURES if not row[f"beats_{rival}"]), None)
        verdict = "found" if not failed else NOT_RUN if row[f"beats_{failed}"] is None else _FAILURES[failed]
        # Without baselines, `found` says what it did before there were any.
        row |= {"found": bool(row["beats_control"]) and verdict in ("found", NOT_RUN), "verdict": verdict}
    return pl.DataFrame([{name: row.get(name) for name in _LAYERS} for row in rows], schema=_LAYERS)


def _representations(
    evidence: Evidence, fitted: pl.DataFrame, working: set[tuple[str, str | None, str]]
) -> pl.DataFrame:
    """Each trained condition against the untrained model, and each model against those that it is compared with.

    `working` has the task, level and condition of each probe that is found.
    """
    scores, rows = scores_by(fitted, "probe", "level", "condition"), list[Row]()
    for against in (UNTRAINED, MODEL):
        comparisons = [comparison for kind, comparison in evidence.comparisons() if kind == against]
        rows += [row | {"against": against} for row in _compared(evidence, comparisons, fitted, scores)]
    for row in rows:
        rises = (row["probe"] or 0) > 0
        higher = row["condition"] if rises else row["baseline"]
        if row["probe_verdict"] == "changed" and (row["task"], row["level"], higher) not in working:
            row["probe_verdict"] = "unclear"
        row["reading"] = _READINGS.get((row["probe_verdict"], row["score_verdict"]), "unclear")
        if row["probe_verdict"] == "changed":
            row["probe_verdict"] = "higher" if rises else "lower"
    return pl.DataFrame(rows, schema=_REPRESENTATIONS)


def _compared(
    evidence: Evidence, comparisons: list[Comparison], fitted: pl.DataFrame, scores: Mapping[tuple[Any, ...], Scores]
) -> list[Row]:
    """In the probe, and in the score on the probed items. A shuffled label says nothing of what is represented."""
    assert evidence.spec.probing
    rows, effects = list[Row](), []
    for (task, level, condition), after in scores.items():
        target = evidence.spec.probing.tasks[task]
        for comparison in (each for each in comparisons if each.label.condition == condition and not target.shuffled):
            if before := scores.get((task, level, comparison.baseline.condition)):
                items = fitted.filter(pl.col("level").eq_missing(level), probe=task, condition=condition)["item_id"]
                metric, said = _score_change(evidence, comparison, target.benchmark, items)
                about = {"task": task, "level": level, "benchmark": target.benchmark, "metric": metric}
                rows.append(comparison.names | about)
                effects.append({"probe": _paired(after, before), "score": said})
    for side in ("probe", "score"):
        own = [each[side] for each in effects]
        for row, effect, p in zip(rows, own, holm([effect.p_value() for effect in own]), strict=True):
            low, high = effect.interval(evidence.stats.confidence)
            row |= {side: effect.value, f"{side}_ci_low": low, f"{side}_ci_high": high, f"{side}_p_adjusted": p}
            row[f"{side}_verdict"] = _verdict(evidence, effect, p)
    return rows


def _score_change(
    evidence: Evidence, comparison: Comparison, benchmark: str, items: pl.Series
) -> tuple[str | None, Effect]:
    """On the first of the benchmark's metrics that some of the items count towards."""
    for metric in evidence.leading(comparison, benchmark):
        sides = [side.among(items) for side in evidence.sides(comparison, benchmark, metric) if side.tasks is None]
        if sides and all(len(side.asked) for side in sides) and not evidence.withheld(benchmark, metric):
            return metric, paired(*sides)
    return None, Effect([])


def _verdict(evidence: Evidence, effect: Effect, p_adjusted: float | None) -> str:
    if p_adjusted is not None and p_adjusted < evidence.stats.alpha:
        return "changed"
    p_same = effect.p_equivalence(evidence.stats.margin)
    return "same" if p_same is not None and p_same < evidence.stats.alpha else "unclear"
