"""Format against ability: did training change what a model prefers, or only how it writes its answer?"""

from dataclasses import replace

import polars as pl

from tomflow.analysis.evidence import Comparison, Evidence
from tomflow_stats.comparison import PARTS, columns, parts_row
from tomflow_stats.effects import Effect, p_together, weighted
from tomflow_stats.pairing import Scores, paired, scores_by
from tomflow_stats.parts import Parts, parts

WORDS = pl.col("response").str.count_matches(r"\S+").alias("words")
_MEASURES = ("likelihood", "generation", "gap", "unread", "words")
_SCHEMA = (
    columns(pl.String, "benchmark condition baseline against reading")
    | columns(pl.Float64, " ".join(f"{name} {name}_ci_low {name}_ci_high" for name in _MEASURES))
    | columns(pl.Boolean, "withheld")
    | PARTS
)
_LENGTH_THAT_MATTERS = 0.2
"""As a share of the baseline's."""


def formats(evidence: Evidence) -> pl.DataFrame:
    """A row for each comparison on each benchmark with generated replies."""
    replies = evidence.verdicts.filter(
        pl.col("request_id").str.contains("/generate(#|$)"),
        ~pl.col("trial").str.contains("no_story"),
        pl.col("grader") != "people",
    )
    unread = scores_by(
        replies.with_columns(score=pl.col("status").is_in(["unparsed", "truncated"])), "benchmark", "condition"
    )
    words = scores_by(replies.with_columns(score="words"), "benchmark", "condition")
    rows = []
    for against, comparison in evidence.comparisons():
        for name in (name for name in evidence.benchmarks if (name, comparison.label.condition) in words):
            measured, preferred, withheld = _scores(evidence, comparison, name)
            sides = [(name, side) for side in comparison.names.values()]
            measured["unread"] = paired(*(unread[side] for side in sides))
            lengths = paired(*(words[side] for side in sides))
            measured["words"] = Effect([replace(term, bounded=False) for term in lengths.terms])
            row = {"benchmark": name, "against": against, "withheld": withheld, **comparison.names}
            for measure, effect in measured.items():
                low, high = effect.interval(evidence.stats.confidence)
                row |= {measure: effect.value, f"{measure}_ci_low": low, f"{measure}_ci_high": high}
            row |= parts_row(preferred, evidence.stats.confidence) if preferred else {}
            rows.append(row | {"reading": _reading(evidence, measured, preferred, words[sides[1]])})
    return pl.DataFrame(rows, schema=_SCHEMA)


def _scores(evidence: Evidence, comparison: Comparison, name: str) -> tuple[dict[str, Effect], Parts | None, bool]:
    """The changes by generation and, if the same items were also scored so, by likelihood and in its parts."""
    ordered = [metric for metric in evidence.leading(comparison, name) if not metric.startswith("planned_")]
    chosen = next((metric for metric in ordered if metric.endswith("_likelihood")), "")
    written = [metric for metric in ordered if not metric.endswith("_likelihood")]
    if not written:
        return {}, None, False
    twins = [metric for metric in written if chosen and _same_items(evidence, comparison, name, chosen, metric)]
    twins.sort(key=lambda metric: metric != chosen.replace("_likelihood", "_generation"))
    metric = (twins or written)[0]
    found = {"generation": paired(*evidence.sides(comparison, name, metric))}
    preferred = parts(*evidence.sides(comparison, name, chosen)) if twins else None
    if preferred:
        found["likelihood"] = preferred.whole
        found["gap"] = weighted((1, found["generation"]), (-1, found["likelihood"]))
    return found, preferred, evidence.withheld(name, metric)


def _same_items(evidence: Evidence, comparison: Comparison, name: str, *metrics: str) -> bool:
    one, other = (evidence.sides(comparison, name, metric)[0].asked for metric in metrics)
    return len(one) == len(other) and bool((one == other).all())


def _reading(evidence: Evidence, measured: dict[str, Effect], preferred: Parts | None, lengths: Scores) -> str | None:
    """It is a warning, and so is not corrected for the number of rows."""
    stats = evidence.stats

    def changed(measure: str, least: float = 0.0) -> bool:
        p_value = measured[measure].p_value()
        return p_value is not None and p_value < stats.alpha and abs(measured[measure].value or 0) >= least

    style = changed("unread", stats.margin) or changed("words", _LENGTH_THAT_MATTERS * float(lengths.values.mean()))
    if not preferred:
        return "style, ability not measured" if style else None
    p_moved, p_habit = p_together(preferred.decisive), preferred.habit.p_value() if preferred.habit else None
    p_same = [each.p_equivalence(stats.margin) for each in (preferred.whole, *preferred.decisive)]
    if all(p is not None and p < stats.alpha for p in p_same):
        return "style only" if style else None
    if style and all(term.unchanged == 1 for term in preferred.whole.terms):
        return "style only, on these items"
    for part, p_value in (("ability", p_moved), ("habit", p_habit)):
        if p_value is not None and p_value < stats.alpha:
            return f"style and {part}" if style else part
    return "style, ability unclear" if style else None
