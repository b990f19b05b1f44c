"""The findings in plain sentences, each built from a table's numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from tomflow_report.wording import estimate, lower_is_better, metric_name, number

Row = dict[str, Any]

_MOST_LISTED = 6
_BASELINES = {"untrained": "the untrained model", "control": "the control arm", "sft": "their own SFT"}
_CHANGES = {"increase": "a rise", "decrease": "a fall", "no_change": "no change"}
_DIFFERENCES = {"increase": "a positive difference", "decrease": "a negative difference", "no_change": "no difference"}


@dataclass(frozen=True)
class Finding:
    verdict: str
    says: str
    reasons: list[str]
    cautions: list[str]


def claim_findings(tables: Mapping[str, pl.DataFrame]) -> list[Finding]:
    several = tables["claims"]["model"].n_unique() > 1
    return [
        Finding(
            rows["verdict"][0],
            rows["says"][0] + (f" ({model})" if several else ""),
            [_reason(row) + _caution(row, tables["formats"]) for row in rows.to_dicts()],
            floor_cautions(rows, tables["scores"], tables["references"]),
        )
        for (_, model), rows in tables["claims"].group_by("claim", "model", maintain_order=True)
    ]


def floor_cautions(contrasts: pl.DataFrame, scores: pl.DataFrame, references: pl.DataFrame) -> list[str]:
    """Where a contrast is decided by a lack of change, on a test that the untrained model may be unable to do."""
    unmoved = pl.when(pl.col("expect") == "no_change").then(pl.lit("supported")).otherwise(pl.lit("contradicted"))
    test = ["benchmark", "metric"]
    rows = (
        contrasts.filter(pl.col("effect").abs() < pl.col("margin"), pl.col("outcome") == unmoved)
        .select(*test, checkpoint=pl.col("model") + ".base")
        .unique(maintain_order=True)
        .join(scores, on=["checkpoint", *test], maintain_order="left")
        .join(references.filter(who="Chance").select(*test, chance="value"), on=test, maintain_order="left")
        .drop_nulls(["ci_low", "chance"])
    )
    return [
        f"{row['checkpoint']} is not clearly {'below' if lower_is_better(row['metric']) else 'above'} chance on "
        f"{row['benchmark']} ({number(row['value'])} against {number(row['chance'])}), so a lack of change there "
        "says little."
        for row in rows.to_dicts()
        if (row["ci_high"] >= row["chance"] if lower_is_better(row["metric"]) else row["ci_low"] <= row["chance"])
    ]


def style_findings(formats: pl.DataFrame) -> list[str]:
    """Where a change from the untrained model by generation should not be read as one of ability."""
    apart = (pl.col("gap_ci_low") > 0) | (pl.col("gap_ci_high") < 0)
    moved = (pl.col("generation_ci_low") > 0) | (pl.col("generation_ci_high") < 0)
    reading = pl.col("reading")
    rows = formats.filter(
        reading.str.starts_with("style only")
        | (reading.str.starts_with("style") & apart.fill_null(moved) & ~pl.col("withheld")),
        against="untrained",
    )
    return list(map(_style, rows.to_dicts()))


def exploratory_findings(
    tables: Mapping[str, pl.DataFrame], alpha: float, margin: float
) -> list[tuple[str, list[str]]]:
    """A count for each kind of comparison, with the largest of those that are clear."""
    transfer, found = tables["effects"].filter(same_source=False, withheld=False), []
    for against, name in _BASELINES.items():
        if len(rows := transfer.filter(against=against)):
            small = len(rows.filter(pl.col("p_equivalence") < alpha))
            count, clear = _clear(rows, "effect", alpha)
            sentence = (
                f"Transfer effects that differ from {name} after Holm's correction: {count}. "
                f"Shown to lie within ±{margin:g} of it, without correction: {small}."
            )
            found.append((sentence, [f"{_contrast(row)}.{_caution(row, tables['formats'])}" for row in clear]))
    if len(rows := tables["interactions"].filter(scale="raw")):
        count, clear = _clear(rows, "effect", alpha)
        also, _ = _clear(tables["interactions"].filter(scale="standardised"), "effect", alpha)
        sentence = (
            f"Arm-by-domain interactions that differ from zero: {count} on raw scores, {also} on standardised ones."
        )
        found.append((sentence, list(map(_interaction, clear))))
    if len(rows := tables["people"].drop_nulls("p_value")):
        count, _ = _clear(rows, "difference", alpha)
        whose = "the children's published mean, taken as exact" if rows["published"][0] else "the participants' gain"
        caveat = "" if rows["same_items"].all() else " The tests differ."
        found.append((f"Changes in a model that differ from {whose}: {count}.{caveat}", []))
    if len(rows := tables["rewrites"].drop_nulls("p_value")):
        count, _ = _clear(rows, "effect", alpha)
        found.append((f"Scores on rewritten items that differ from those on the originals: {count}.", []))
    return found


def _clear(rows: pl.DataFrame, size: str, alpha: float) -> tuple[str, list[Row]]:
    clear = rows.filter(pl.col("p_adjusted") < alpha).sort(pl.col(size).abs(), descending=True, maintain_order=True)
    return f"{len(clear)} of {len(rows)}", clear.head(_MOST_LISTED).to_dicts()


def _estimate(row: Row, name: str = "effect", prefix: str = "") -> str:
    return estimate(row[name], row[f"{prefix}ci_low"], row[f"{prefix}ci_high"])


def _contrast(row: Row) -> str:
    baseline = "the untrained model" if row["baseline"] == f"{row['model']}.base" else row["baseline"]
    size = _estimate(row) + (" standard deviations" if row.get("scale") == "standardised" else "")
    test = f"{row['benchmark']} ({metric_name(row['metric'])}{'; lower is better' * lower_is_better(row['metric'])})"
    if row.get("minus"):
        return f"Against {baseline}, {row['condition']}'s change on {test} minus that on {row['minus']} is {size}"
    return f"Against {baseline}, {row['condition']} changes the score on {test} by {size}"


def _caution(row: Row, formats: pl.DataFrame) -> str:
    """For a contrast that rests on written replies."""
    styled = formats.filter(
        pl.col("reading").str.starts_with("style"),
        pl.col("benchmark").is_in([name for name in (row["benchmark"], row.get("minus")) if name]),
        condition=row["condition"],
        baseline=row["baseline"],
    )
    return " The two also differ in answer style." if len(styled) and not row["metric"].endswith("_likelihood") else ""


def _interaction(row: Row) -> str:
    domains = f"{row['domain']} minus that on {row['other_domain']}"
    return f"The lead of {row['condition']} over {row['baseline']} on {domains} is {_estimate(row)}."


def _reason(row: Row) -> str:
    if row["withheld"]:
        return f"{row['condition']} on {row['benchmark']} cannot be tested: the judge agrees too little with people."
    margin, flat = f"{row['margin']:g}", row["expect"] == "no_change"
    if row["p_value"] is None:
        why = "and too few stories were scored to test that"
    elif row["outcome"] == "supported":
        why = f"and it lies within ±{margin}" if flat else "and that is shown"
        why += f", though it is smaller than {margin}" if row["within_margin"] and not flat else ""
    elif row["outcome"] == "contradicted":
        why = f"but it exceeds {margin}" if flat else f"but one as large as {margin} is ruled out"
    else:
        why = "which after Holm's correction is neither shown nor ruled out"
        why += f". This test could detect {number(row['detectable'])}" if row["detectable"] else ""
    needs = (_DIFFERENCES if row["minus"] else _CHANGES)[row["expect"]]
    return f"{_contrast(row)}. The claim needs {needs}, {why}."


def _style(row: Row) -> str:
    name, test = row["condition"], row["benchmark"]
    opening = {
        "style only": f"{name} changed only its answer style on {test}, not its ability",
        "style only, on these items": f"{name} changed only its answer style on {test}, though the stories are too few "
        "to rule out a change in ability",
        "style, ability not measured": f"{name} changed its answer style on {test}, which has no scores by likelihood "
        "to tell that from ability",
    }.get(row["reading"], f"{name}'s change on {test} is at least partly one of answer style")
    moves = [f"unread replies {number(row['unread'], signed=True)}", f"words in a reply {row['words']:+z.1f}"]
    for mode in ("likelihood",) if row["withheld"] else ("generation", "likelihood"):
        moves += [] if row[mode] is None else [f"score by {mode} {_estimate(row, mode, f'{mode}_')}"]
    return f"{opening}: {', '.join(moves)}."
