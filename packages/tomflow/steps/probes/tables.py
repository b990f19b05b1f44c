"""Probes: accuracy by layer, the chosen layer, and whether training changed what a model represents."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.probes.plan import PROBES
from tomflow.steps.stats.evidence import Comparison, Evidence
from tomflow.study.claims import UNTRAINED
from tomflow_probe.layers import layer_of, nested
from tomflow_report.cells import CHECKPOINT, named_test, plain, with_interval
from tomflow_stats.comparison import Row, adjusted, columns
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
_LAYERS = _PROBES | columns(pl.Float64, "p_value p_adjusted") | columns(pl.Boolean, "found")
_REPRESENTATIONS = (
    columns(pl.String, "condition baseline task level benchmark metric reading")
    | columns(pl.Float64, "probe probe_ci_low probe_ci_high probe_p_adjusted")
    | columns(pl.Float64, "score score_ci_low score_ci_high score_p_adjusted")
)
_READINGS = {
    ("changed", "changed"): "what it represents and what it says",
    ("same", "changed"): "only what it says",
    ("changed", "same"): "only what it represents",
    ("same", "same"): "neither",
    ("unclear", "changed"): "what it says; the probe is unclear",
    ("changed", "unclear"): "what it represents; the score is unclear",
}
PROBE_CHANGED = [reading for (probe, _), reading in _READINGS.items() if probe == "changed"]

_TASK = {"Task": plain("task"), "Only": plain("level")}
_PROBE = {
    "Layer": plain("layer"),
    "Accuracy": with_interval("accuracy", signed=False),
    "Control": with_interval("control_accuracy", "control_", signed=False),
}
TABLES = (
    Table("probes", _PROBES, CHECKPOINT | _TASK, _PROBE),
    Table(
        "layers",
        _LAYERS,
        CHECKPOINT | _TASK | {"Beats its control": lambda row: "yes" if row["found"] else "not shown"},
        _PROBE | {"Stories": plain("n_clusters")},
    ),
    Table(
        "representations",
        _REPRESENTATIONS,
        {"Condition": plain("condition"), **_TASK, "Test": named_test, "What changed": plain("reading")},
        {"In the probe": with_interval("probe", "probe_"), "In the score": with_interval("score", "score_")},
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    outcomes = task.tables(PROBES.kind, "outcomes")
    return probe_tables(evidence, outcomes) if outcomes else {}


def probe_tables(evidence: Evidence, outcomes: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """`outcomes` are by checkpoint."""
    confidence, labels = evidence.stats.confidence, {label.name: label for label in evidence.spec.checkpoints}
    curves, chosen, fitted = [], [], []
    for names, asked in _probes(outcomes):
        assert evidence.spec.probing
        clusters = evidence.groupings[evidence.spec.probing.tasks[names["task"]].benchmark].clusters
        rows = asked.with_columns(cluster=pl.col("item_id").replace_strict(clusters))
        for (layer,), own in rows.group_by("layer", maintain_order=True):
            items = own.group_by("cluster", "item_id", maintain_order=True).agg(
                pl.col("correct", "control_correct").mean()
            )
            sides = (items.with_columns(score=column) for column in ("correct", "control_correct"))
            curves.append(names | {"layer": layer} | _accuracies(*sides, confidence=confidence))
        label = labels[names["checkpoint"]]
        about = {"seed": pl.lit(label.seed, pl.Int64), "condition": pl.lit(label.condition)}
        about |= {"probe": pl.lit(names["task"]), "level": pl.lit(names["level"], pl.String)}
        real, control = (nested(rows, prefix).with_columns(**about) for prefix in ("", "control_"))
        lead = _paired(*(scores_by(side, "probe")[(names["task"],)] for side in (real, control)))
        found = {"layer": layer_of(rows), "p_value": lead.p_value(), "ahead": (lead.value or 0) > 0}
        chosen.append(names | found | _accuracies(real, control, confidence=confidence))
        fitted.append(real)
    layers = adjusted(chosen, _PROBES | columns(pl.Float64, "p_value") | columns(pl.Boolean, "ahead"))
    clear = pl.col("ahead") & (pl.col("p_adjusted") < evidence.stats.alpha)
    layers = layers.with_columns(found=clear.fill_null(value=False)).drop("ahead")
    working = {
        (task, level, labels[name].condition)
        for task, level, name in layers.filter("found").select("task", "level", "checkpoint").rows()
    }
    return {
        "probes": pl.DataFrame(curves, schema=_PROBES),
        "layers": layers,
        "representations": _representations(evidence, pl.concat(fitted), working),
    }


def _probes(outcomes: Mapping[str, pl.DataFrame]) -> Iterator[tuple[Row, pl.DataFrame]]:
    for checkpoint, table in outcomes.items():
        for (task, level), rows in table.group_by("task", "level", maintain_order=True):
            yield {"checkpoint": checkpoint, "task": task, "level": level}, rows


def _paired(after: Scores, before: Scores) -> Effect:
    return Effect([replace(term, errors=term.errors * _INFLATION**0.5) for term in paired(after, before).terms])


def _accuracies(real: pl.DataFrame, control: pl.DataFrame, *, confidence: float) -> Row:
    own, chance = (
        mean_score(side["score"].to_numpy(), side["cluster"].to_numpy(), confidence, _INFLATION)
        for side in (real, control)
    )
    bounds = {"control_ci_low": chance.ci_low, "control_ci_high": chance.ci_high}
    return asdict(own) | {"accuracy": own.value, "control_accuracy": chance.value} | bounds


def _representations(
    evidence: Evidence, fitted: pl.DataFrame, working: set[tuple[str, str | None, str]]
) -> pl.DataFrame:
    """Each trained condition against the untrained model: in the probe, and in the score on the probed items.

    `working` has the task, level and condition of each probe that beats its control.
    """
    assert evidence.spec.probing
    scores, rows, effects = scores_by(fitted, "probe", "level", "condition"), list[Row](), []
    for (task, level, condition), after in scores.items():
        comparison = evidence.comparison(evidence.conditions[condition], UNTRAINED)
        if comparison.label.arm and (before := scores.get((task, level, comparison.baseline.condition))):
            benchmark = evidence.spec.probing.tasks[task].benchmark
            items = fitted.filter(pl.col("level").eq_missing(level), probe=task, condition=condition)["item_id"]
            metric, said = _score_change(evidence, comparison, benchmark, items)
            rows.append(comparison.names | {"task": task, "level": level, "benchmark": benchmark, "metric": metric})
            effects.append({"probe": _paired(after, before), "score": said})
    for side in ("probe", "score"):
        own = [each[side] for each in effects]
        for row, effect, p in zip(rows, own, holm([effect.p_value() for effect in own]), strict=True):
            low, high = effect.interval(evidence.stats.confidence)
            row |= {side: effect.value, f"{side}_ci_low": low, f"{side}_ci_high": high, f"{side}_p_adjusted": p}
            row[f"{side}_verdict"] = _verdict(evidence, effect, p)
    for row in rows:
        higher = row["condition"] if (row["probe"] or 0) > 0 else row["baseline"]
        if row["probe_verdict"] == "changed" and (row["task"], row["level"], higher) not in working:
            row["probe_verdict"] = "unclear"
        row["reading"] = _READINGS.get((row["probe_verdict"], row["score_verdict"]), "unclear")
    return pl.DataFrame(rows, schema=_REPRESENTATIONS)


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
