"""How many held-out answers a label's direction flips, and how many random directions do."""

from dataclasses import asdict
from itertools import product

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.flips.plan import FLIPS, job_name
from tomflow.steps.stats.evidence import Evidence
from tomflow_report.cells import CHECKPOINT, SIZES, p_of, plain, rounded, significant, with_interval
from tomflow_stats.comparison import Row, cells, columns, corrected, estimate_cells, with_intervals
from tomflow_stats.effects import Effect, p_together
from tomflow_stats.intervals import balanced_score
from tomflow_stats.pairing import Scores, paired, scores_by
from tomflow_stats.seed_means import mean_over_seeds
from tomflow_stats.settings import StatsSettings

LABEL, RANDOM = "label", "random"
FLIP, PARTLY, NO_FLIP, UNCLEAR, UNUSED = "flips", "partly", "does not flip", "unclear", "label unused"
WORDS = "may be the words"
_MOST = 0.5
_NAMES = columns(pl.String, "checkpoint condition task direction")
_FLIPPED = columns(pl.Float64, "flipped ci_low ci_high") | columns(pl.Int64, "n_items n_clusters")
_WAY = columns(pl.Int64, "layer tokens") | columns(pl.String, "start") | columns(pl.Float64, "strength")
_WAY |= columns(pl.Boolean, "tuned") | columns(pl.Float64, "cosine")
_FLIPS = (
    _NAMES
    | columns(pl.String, "verdict")
    | columns(pl.Boolean, "flips")
    | _FLIPPED
    | _WAY
    | with_intervals("lead accuracy against_words")
    | columns(pl.Float64, "highest p_value p_adjusted")
    | columns(pl.Int64, "n_against_words n_directions n_fitted n_choosing n_held_out")
)
_SHARES = _NAMES | columns(pl.String, "towards") | _FLIPPED | with_intervals("changed kept")
_SEARCH = _NAMES | columns(pl.Int64, "draw") | _WAY | columns(pl.Float64, "flipped") | columns(pl.Boolean, "chosen")

_TEXT = CHECKPOINT | {"Task": plain("task"), "Direction": plain("direction")}
_SHARE = {"Flipped": with_interval("flipped", signed=False)}
_CHOICE = {
    "Layer": plain("layer"),
    "Tokens": plain("tokens"),
    "From": lambda row: f"{row['start'] or ''}{', tuned' if row['tuned'] else ''}",
    "Strength": significant("strength"),
}
_DIRECTIONS: dict[str, tuple[str, ...]] = {"direction": (LABEL, RANDOM)}
TABLES = (
    Table(
        "flips",
        _FLIPS,
        _TEXT | {"Verdict": plain("verdict")},
        _SHARE
        | {"Against the words": with_interval("against_words", "against_words_", signed=False)}
        | {"Lead over random": with_interval("lead", "lead_"), "Holm p": p_of("p_adjusted")}
        | _CHOICE,
        words=_DIRECTIONS | {"verdict": (FLIP, PARTLY, WORDS, NO_FLIP, UNCLEAR, UNUSED)},
    ),
    Table(
        "flip_shares",
        _SHARES,
        _TEXT | {"Towards": plain("towards")},
        _SHARE | {"Changed": rounded("changed"), "Kept": rounded("kept")} | SIZES,
        words=_DIRECTIONS,
    ),
    Table("flip_search", _SEARCH, _TEXT, {"Draw": plain("draw")} | _CHOICE | {"Flipped": rounded("flipped")}),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    if not (probing := evidence.spec.probing):
        return {}
    searches, answers, found = task.tables(FLIPS.kind, "search"), task.tables(FLIPS.kind, "answers"), []
    for name, label in product(probing.steer_along, evidence.spec.checkpoints):
        if (job := job_name(label.name, name)) in answers:
            clusters = evidence.groupings[probing.tasks[name].benchmark].clusters
            own = answers[job].with_columns(cluster=pl.col("item_id").replace_strict(clusters))
            found.append(({"checkpoint": label.name, "condition": label.condition, "task": name}, searches[job], own))
    return flip_tables(found, evidence.stats) if found else {}


def flip_tables(jobs: list[tuple[Row, pl.DataFrame, pl.DataFrame]], stats: StatsSettings) -> dict[str, pl.DataFrame]:
    """Of each job: its names, its search, and its answers with their clusters."""
    wholes, shares, tried = list[Row](), list[Row](), list[Row]()
    for names, search, answers in jobs:
        for row in _rows(search, answers, stats.confidence):
            wholes.append(names | row)
            shares += [names | {"direction": row["direction"]} | way for way in row["ways"]]
        tried += [names | row | {"direction": RANDOM if row["draw"] else LABEL} for row in search.to_dicts()]
    for row, p in zip(wholes, corrected(wholes, "p_value"), strict=True):
        verdict = _verdict(row, beats_random=p is not None and p < stats.alpha and row["beats_each"])
        row |= {"p_adjusted": p, "verdict": verdict, "flips": verdict == FLIP}
    return {
        name: pl.DataFrame([{column: row.get(column) for column in schema} for row in rows], schema=schema)
        for name, rows, schema in (
            ("flips", wholes, _FLIPS),
            ("flip_shares", shares, _SHARES),
            ("flip_search", tried, _SEARCH),
        )
    }


def _rows(search: pl.DataFrame, answers: pl.DataFrame, confidence: float) -> list[Row]:
    """The label's direction and the random ones. Under `ways`, each has a row for each value that it pushed towards."""
    plain = answers.filter(draw=0)
    follows = (1 + plain["right"].cast(pl.Float64) - plain["at_goal"].cast(pl.Float64)) / 2
    accuracy = balanced_score(follows.to_numpy(), plain["towards"].to_numpy(), plain["cluster"].to_numpy(), confidence)
    right = answers.filter("right").with_columns(flipped=pl.col("changed") & pl.col("kept"))
    sides = {LABEL: right.filter(draw=0), RANDOM: right.filter(pl.col("draw") > 0)}
    values, chosen = sorted(set(answers["towards"])), search.filter(draw=0, chosen=True).row(0, named=True)
    rows = list[Row]()
    for direction, own in sides.items():
        ways = [{"towards": value} | _shares(own.filter(towards=value), confidence) for value in values]
        counts = {name: chosen[name] for name in ("n_fitted", "n_choosing", "n_held_out")}
        row = {"direction": direction, "ways": ways, "n_directions": 1 if direction == LABEL else search["draw"].max()}
        row["highest"] = own.group_by("draw").agg(pl.col("flipped").mean())["flipped"].max()
        row |= _against_words(own.filter("against_words"), confidence)
        rows.append(row | counts | _shares(own, confidence) | estimate_cells("accuracy", accuracy) | {"p_value": None})
    leads = [_lead(*(own.filter(towards=value) for own in sides.values())) for value in values]
    rows[0] |= {name: chosen[name] for name in _WAY} | cells("lead", _lead(*sides.values()), confidence)
    rows[0]["p_value"] = p_together(leads)
    low, _ = _lead(*(own.filter("against_words") for own in sides.values())).interval(confidence)
    rows[0]["beats_each"] = (rows[0]["highest"] or 0) > (rows[1]["highest"] or 0)
    rows[0]["beats_words"] = (low or 0) > 0
    return rows


def _verdict(row: Row, *, beats_random: bool) -> str:
    """Each condition must hold towards both values."""

    def above_half(column: str) -> bool:
        return all((way[column] or 0) > _MOST for way in row["ways"])

    if (row["accuracy_ci_low"] or 0) <= _MOST:
        return UNUSED
    if row["direction"] == RANDOM and above_half("ci_low"):
        return FLIP
    if beats_random and above_half("kept_ci_low") and all(way["follows_sign"] for way in row["ways"]):
        if not row["beats_words"]:
            return WORDS
        return FLIP if above_half("ci_low") and row["against_words"] > _MOST else PARTLY
    return NO_FLIP if row["ci_high"] is not None and row["ci_high"] < _MOST else UNCLEAR


def _shares(right: pl.DataFrame, confidence: float) -> Row:
    """`follows_sign` says that clearly more answers change with the push than are lost with the opposite one."""
    if right.is_empty():
        return dict.fromkeys(["flipped", "ci_low", "ci_high", "kept_ci_low"]) | {"n_items": 0, "n_clusters": 0}
    scores = {name: _scores(right, pl.col(name)) for name in ("flipped", "changed", "kept")}
    flipped, changed, kept = (mean_over_seeds(each, confidence) for each in scores.values())
    low, _ = paired(scores["changed"], _scores(right, ~pl.col("kept"))).interval(confidence)
    row = asdict(flipped) | {"flipped": flipped.value, "follows_sign": (low or 0) > 0}
    return row | estimate_cells("changed", changed) | estimate_cells("kept", kept)


def _against_words(right: pl.DataFrame, confidence: float) -> Row:
    if right.is_empty():
        return {"n_against_words": 0}
    share = mean_over_seeds(_scores(right, pl.col("flipped")), confidence)
    return estimate_cells("against_words", share) | {"n_against_words": share.n_items}


def _lead(own: pl.DataFrame, random: pl.DataFrame) -> Effect:
    return paired(_scores(own, pl.col("flipped")), _scores(random, pl.col("flipped"))) if len(own) else Effect([])


def _scores(right: pl.DataFrame, score: pl.Expr) -> Scores:
    """The random directions count as seeds do, so that an interval allows for the luck of their draw."""
    return scores_by(right.with_columns(score=score, seed="draw", whole=pl.lit("")), "whole")[("",)]
