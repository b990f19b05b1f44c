"""Numbers and metrics as the page and the terminal show them."""

import re

import polars as pl

BLIND_RULE = "Best blind rule"
_MOST_UNREAD = 0.2
_MOST_NAMED = 3
_METRICS = {"accuracy_likelihood": "likelihood", "accuracy_generation": "generation", "rubric_score": "judge"}
_METRICS |= {"reference_score": "judge, by reference", "similarity_score": "similarity", "people_score": "people"}
_METRICS |= {"rating_score": "judge, by rating", "entailment_score": "entailment", "learned_score": "learned judge"}
_METRICS |= {"corrected_score": "judge, corrected"}
MEASURES = {
    "emotion_words": "Emotion words in 100",
    "valence": "Valence",
    "arousal": "Arousal",
    "names_state": "Names the state",
    "repetition": "Repeated words",
    "words": "Length in words",
}
"""Of steered text. Each emotion of the lexicon is one more."""
_PREFIXES = {"no_story_": "without the story", "single_order_": "one order", "people_": "people"}
_PREFIXES |= {"corrected_": "corrected"}


def metric_name(metric: str) -> str:
    for prefix, meaning in _PREFIXES.items():
        if metric.startswith(prefix) and metric not in _METRICS:
            return f"{metric_name(metric.removeprefix(prefix))}, {meaning}"
    return _METRICS.get(metric) or re.sub(r" (likelihood|generation)$", r", \1", metric.replace("_", " "))


def lower_is_better(metric: str) -> bool:
    return metric.startswith(("regret_", "following_regret_"))


def number(value: float | None, *, signed: bool = False) -> str:
    if value is None:
        return "undefined"
    return f"{value:+z.3f}" if signed else f"{value:.3f}"


def interval(low: float | None, high: float | None, *, signed: bool = False) -> str:
    if low is None or high is None:
        return "undefined"
    return f"[{number(low, signed=signed)}, {number(high, signed=signed)}]"


def estimate(value: float | None, low: float | None, high: float | None, *, signed: bool = True) -> str:
    return number(value, signed=signed) + ("" if low is None else f" {interval(low, high, signed=signed)}")


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else number(value)


def unread_notes(scores: pl.DataFrame) -> list[str]:
    """A warning for each test on which many replies hold no answer that could be read."""
    replies = pl.col("n_replies" if "n_replies" in scores.columns else "n_items")
    unread = scores.filter(pl.col("n_unparsed") + pl.col("n_truncated") > _MOST_UNREAD * replies)
    return [
        f"{benchmark} ({'; '.join(map(metric_name, rows['metric'].unique(maintain_order=True)))}): "
        f"over {_MOST_UNREAD:.0%} of the replies of {some(rows['checkpoint'].unique(maintain_order=True).to_list())} "
        "hold no readable answer. A change there may be one of format, not of ability."
        for (benchmark,), rows in unread.group_by("benchmark", maintain_order=True)
    ]


def some(checkpoints: list[str]) -> str:
    if len(checkpoints) <= _MOST_NAMED:
        return ", ".join(checkpoints)
    return f"{', '.join(checkpoints[: _MOST_NAMED - 1])} and {len(checkpoints) - _MOST_NAMED + 1} other checkpoints"


def judge_notes(scores: pl.DataFrame) -> list[str]:
    """How far each kind of judge can be trusted."""
    if "grader" not in scores.columns:
        return []
    notes, judged = [], scores.filter(pl.col("grader") != "people")
    for _, rows in judged.group_by(
        "grader", "judge_kappa", "withheld", pl.col("^failed_control$"), maintain_order=True
    ):
        row = rows.row(0, named=True)
        name = f"On {', '.join(rows['benchmark'].unique(maintain_order=True))}, the {row['grader']} judge"
        kappa = f"{number(row['judge_kappa'])} {interval(row['judge_kappa_ci_low'], row['judge_kappa_ci_high'])}"
        if row.get("failed_control"):
            notes.append(
                f"{name} fails its control: it hardly tells a reference answer from another item's. "
                "Conclusions from it are withheld."
            )
        elif row["withheld"]:
            notes.append(
                f"{name} may agree too little with people (weighted kappa {kappa}). Conclusions from it are withheld."
            )
        elif row["judge_kappa"] is None:
            notes.append(
                f"{name} has not been calibrated against people. Read its verdicts before relying on a judged score."
            )
        else:
            notes.append(f"{name} agrees with people at a weighted kappa of {kappa}.")
    return notes
