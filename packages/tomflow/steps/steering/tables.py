"""What steering does: to the scenes that a model writes, and to its scores."""

from collections.abc import Mapping

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.stats.evidence import Comparison, Evidence
from tomflow.steps.steering.plan import LEXICON, SCENES, STRENGTH
from tomflow.study.probing import PUSHES, ZERO
from tomflow_probe.affect import affect
from tomflow_report.cells import (
    ABILITY_AND_HABIT,
    CHECKPOINT,
    EFFECT,
    PAIR,
    SIZES,
    TESTED,
    p_of,
    plain,
    rounded,
    significant,
    with_interval,
)
from tomflow_stats.comparison import EFFECTS, ESTIMATE, PARTS, Row, adjusted, columns, effect_row, parts_row
from tomflow_stats.pairing import paired, paired_means, scores_by
from tomflow_stats.parts import parts

_DIRECTIONS = (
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
_STEERED = EFFECTS | columns(pl.String, "metric model against") | columns(pl.Boolean, "withheld") | PARTS
MEASURES = {
    "emotion_words": "Emotion words in 100",
    "valence": "Valence",
    "arousal": "Arousal",
    "names_state": "Names the state",
    "repetition": "Repeated words",
    "words": "Length in words",
}
"""Of steered text. Each emotion of the lexicon is one more."""
_BASES = {
    "search": "the search",
    "stated": "the study file",
    "all_coherent": "the largest tried",
    "none_coherent": "the smallest tried, which is not coherent",
    "blind_judge": "the fallback",
}


def _measure(row: Row) -> str:
    name: str = row["measure"]
    return MEASURES.get(name) or f"Words of {name.removeprefix('words_of_')} in 100"


TABLES = (
    Table(
        "directions",
        _DIRECTIONS,
        CHECKPOINT | {"Direction": plain("direction"), "Chosen by": lambda row: _BASES[row["basis"]]},
        {
            "Layer": plain("layer"),
            "Coefficient": significant("coefficient"),
            "Norm": lambda row: f"{row['norm']:.1f}",
            "Types' cosine": rounded("mean_cosine"),
            "Least": rounded("least_cosine"),
            "Spread": rounded("length_spread"),
            "To contrast": rounded("cosine_with_contrast"),
        },
    ),
    Table(
        "coherence",
        _COHERENCE,
        CHECKPOINT | {"Texts": lambda row: "with shuffled words" if row["scrambled"] else "as written"},
        {
            "Coefficient": significant("coefficient", "+"),
            "Coherence": significant("coherence"),
            "Unjudged": plain("n_unjudged"),
        },
    ),
    Table(
        "doses",
        _DOSES,
        {
            "Condition": plain("condition"),
            "Measure": _measure,
            "Direction": plain("direction"),
            "Against": plain("against"),
        },
        {
            "Dose": significant("dose", "+"),
            "From": rounded("baseline_value"),
            "Change": with_interval("effect"),
            "Holm p": p_of("p_adjusted"),
            "Stories": plain("n_clusters"),
        },
    ),
    Table(
        "steered",
        _STEERED,
        PAIR,
        {
            "From": rounded("baseline_score"),
            **EFFECT,
            **TESTED,
            **ABILITY_AND_HABIT,
            "Equivalence p": p_of("p_equivalence"),
            **SIZES,
        },
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    if not (found := task.tables(STRENGTH.kind, "directions")):
        return {}
    directions = [row | {"checkpoint": name} for name, table in found.items() for row in table.to_dicts()]
    (lexicon,) = task.tables(LEXICON.kind, "lexicon").values()
    return {
        "directions": pl.DataFrame(directions, schema=_DIRECTIONS),
        "coherence": _coherence(task.tables(STRENGTH.kind, "coherence")),
        "doses": _doses(evidence, task.tables(SCENES.kind, "scenes"), lexicon),
        "steered": _steered(evidence),
    }


def _coherence(scores: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """From the judges' mean score of each text, by checkpoint."""
    score = pl.col("score")
    means = [
        table.group_by("coefficient", "scrambled")
        .agg(coherence=score.mean(), n_texts=pl.len(), n_unjudged=score.null_count())
        .sort("scrambled", "coefficient")
        .with_columns(checkpoint=pl.lit(name))
        .select(pl.col(column).cast(kind) for column, kind in _COHERENCE.items())
        for name, table in scores.items()
    ]
    return pl.concat(means)


def _doses(evidence: Evidence, scenes: Mapping[str, pl.DataFrame], lexicon: pl.DataFrame) -> pl.DataFrame:
    """Each measure at each dose, against the unsteered model and the random direction. A measure is one Holm family."""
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


def _steered(evidence: Evidence) -> pl.DataFrame:
    """Each steered condition against the same weights unsteered, and against the random direction of its sign."""
    rows = []
    for label in evidence.conditions.values():
        if not (own := PUSHES.get(label.steering or "")):
            continue
        control = next(name for name, push in PUSHES.items() if push == ("random", own.sign))
        zero, unsteered, random = (label.model_copy(update={"steering": push}) for push in (ZERO, None, control))
        others = {"unsteered": zero if zero.condition in evidence.conditions else unsteered, "random": random}
        for against, other in others.items():
            comparison = Comparison(label, other)
            for test in evidence.tests(comparison) if other != label else ():
                row = effect_row(*evidence.sides(comparison, *test), evidence.stats)
                row |= parts_row(parts(*evidence.sides(comparison, *test)), evidence.stats.confidence)
                rows.append(row | evidence.described(comparison, *test) | {"against": against})
    return adjusted(rows, _STEERED)
