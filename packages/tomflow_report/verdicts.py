"""The verdict on each claim in plain sentences, with all that a reader must know beside it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from tomflow_core.findings import Moved, Who
from tomflow_core.metrics import CORRECTED, Metric
from tomflow_report.cells import Row
from tomflow_report.contrasts import contrast, habit_note, sentences, size_of, style_note
from tomflow_report.formatting import number
from tomflow_report.people import uncorrected_cautions
from tomflow_report.seeds import FEW_SEEDS

_CHANGES = {"increase": "a rise", "decrease": "a fall", "no_change": "no change"}
_DIFFERENCES = {"increase": "a positive difference", "decrease": "a negative difference", "no_change": "no difference"}


@dataclass(frozen=True)
class Finding:
    verdict: str
    heading: str
    """The verdict, with whatever qualifies it."""
    says: str
    reasons: list[str]
    cautions: list[str]

    @property
    def statement(self) -> str:
        return sentences(f"{self.heading}: {self.says}", *self.cautions)


def claim_findings(tables: Mapping[str, pl.DataFrame]) -> list[Finding]:
    several, findings = tables["claims"]["model"].n_unique() > 1, []
    for (_, model), table in tables["claims"].group_by("claim", "model", maintain_order=True):
        rows = table.to_dicts()
        cautions = [*_cautions(rows, tables), *floor_cautions(table, tables["scores"], tables["references"])]
        findings.append(
            Finding(
                rows[0]["verdict"],
                _heading(rows),
                rows[0]["says"] + (f" ({model})" if several else ""),
                [sentences(_reason(row), style_note(row, tables["formats"])) for row in rows],
                list(dict.fromkeys(cautions)),
            )
        )
    return findings


def with_statements(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The claims, each row with its verdict in full."""
    claims, keys = tables["claims"], ["claim", "model"]
    said = pl.Series([finding.statement for finding in claim_findings(tables)], dtype=pl.String)
    statements = claims.select(keys).unique(maintain_order=True).with_columns(statement=said)
    return claims.join(statements, on=keys, maintain_order="left")


def floor_cautions(contrasts: pl.DataFrame, scores: pl.DataFrame, references: pl.DataFrame) -> list[str]:
    """Where a contrast is decided by a lack of change, on a test that the untrained model may be unable to do."""
    unmoved = pl.when(pl.col("expect") == "no_change").then(pl.lit("supported")).otherwise(pl.lit("contradicted"))
    test = ["benchmark", "metric"]
    rows = (
        contrasts.filter(pl.col("effect").abs() < pl.col("margin"), pl.col("outcome") == unmoved)
        .select(*test, checkpoint=pl.col("model") + ".base")
        .unique(maintain_order=True)
        .join(scores, on=["checkpoint", *test], maintain_order="left")
        .join(references.filter(who=Who.CHANCE).select(*test, chance="value"), on=test, maintain_order="left")
        .drop_nulls(["ci_low", "chance"])
    )
    return [
        f"{row['checkpoint']} is not clearly {'below' if lower else 'above'} chance on "
        f"{row['benchmark']} ({number(row['value'])} against {number(row['chance'])}), so a lack of change there "
        "says little."
        for row in rows.to_dicts()
        for lower in [Metric.named(row["metric"]).lower_is_better]
        if (row["ci_high"] >= row["chance"] if lower else row["ci_low"] <= row["chance"])
    ]


def _heading(rows: list[Row]) -> str:
    notes = {
        "a habit moved, and ability is not shown to": any(row.get("moved") == Moved.HABIT for row in rows),
        **{f"from {few.name}": any(row["n_seeds"] == n for row in rows) for n, few in FEW_SEEDS.items()},
    }
    qualified = "; ".join(note for note, applies in notes.items() if applies)
    return str(rows[0]["verdict"]).capitalize() + (f" ({qualified})" if qualified else "")


def _cautions(rows: list[Row], tables: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    beliefs = tables["beliefs"]
    unmatched = dict(beliefs.drop_nulls("note").select("benchmark", "note").rows()) if len(beliefs) else {}
    for row in rows:
        yield from filter(None, [habit_note(row)])
        yield from uncorrected_cautions(row, tables["scores"])
        yield from (f"{limit}." for limit in (row.get("limits") or "").split("; ") if limit)
        if row["outcome"] != "supported" or row["expect"] == "no_change":
            continue
        if row.get("same_source"):
            yield "The test is on the arm's own source, so this shows what was learned, and not that it transfers."
        if "ability" in row and row["ability"] is None:
            yield "Some of these answers choose no option, so for them a habit cannot be told from ability."
        if row["benchmark"] in unmatched:
            yield f"{row['benchmark']} {unmatched[row['benchmark']]}, so it does not show that beliefs are tracked."


def _reason(row: Row) -> str:
    if row["withheld"]:
        return f"{row['condition']} on {row['benchmark']} cannot be tested: its judge is not trusted."
    corrected = Metric.named(row["metric"]).scorer == CORRECTED
    if row["effect"] is None and corrected:
        return f"{row['condition']} on {row['benchmark']} cannot be tested until people score a whole random sample."
    margin, flat = f"{row['margin']:g}", row["expect"] == "no_change"
    needs = (_DIFFERENCES if row["minus"] else _CHANGES)[row["expect"]]
    needs += " in ability" if row.get("ability") is not None and not flat else ""
    needs += " that also holds in log-odds" if row.get("logit") is not None else ""
    if row["p_value"] is None:
        why = ", and too few stories were scored to test that."
    elif row["outcome"] == "supported":
        why = f", and it lies within ±{margin}" if flat else ", and that is shown"
        why += f", though it is smaller than {margin}." if row["within_margin"] and not flat else "."
    elif row["outcome"] == "contradicted":
        why = f", but it exceeds {margin}." if flat else f", but one as large as {margin} is ruled out."
    elif row.get("n_clusters_needed"):
        why = f". With so few stories the test cannot show that: it would need {row['n_clusters_needed']}"
        why += " that people have scored." if corrected else "."
    else:
        why = ". That is neither shown nor ruled out, after Holm's correction for the number of claims."
        why += f" {_reach(row)}" if row["detectable"] else ""
    logit = None if row.get("logit") is None else f"In log-odds it is {size_of(row, 'logit', 'logit_')}."
    return sentences(contrast(row), logit, f"The claim needs {needs}{why}")


def _reach(row: Row) -> str:
    if row["scale"] == "raw" and row["detectable"] > (2 if row["minus"] else 1):
        return "With these seeds and stories, no possible change would be found reliably."
    return f"This test could detect {number(row['detectable'])}."
