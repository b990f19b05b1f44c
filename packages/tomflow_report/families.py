"""Which tests each p-value of a table was corrected with."""

import polars as pl

from tomflow_report.cells import Layout
from tomflow_report.content import Tables
from tomflow_report.formatting import counted, listed

_CONTRAST = ["condition", "baseline", "benchmark", "metric", "minus"]
_WHY = "Holm's correction raises a p-value to allow for the other tests of its family."


def family_note(name: str, tables: Tables, by: str | None = None) -> str:
    """`by` is the column whose values are each a family. Without one, the table is."""
    if name == "claims":
        return f"{_WHY} {_claims(tables['claims'])}"
    if name == "effects":
        return f"{_WHY} {_effects(tables)} The equivalence p is not corrected."
    tested = tables[name].drop_nulls("p_adjusted")
    if not by or tested.is_empty():
        return f"{_WHY} Here that is the study's {counted(len(tested), 'test')} of this kind."
    sizes = (
        f"{size} for {str(value).replace('_', ' ')}"
        for value, size in tested.group_by(by, maintain_order=True).len().rows()
    )
    return f"{_WHY} Here the tests of each {by} are a family: {listed(sizes)}."


def claim_family(claims: pl.DataFrame, p_value: str) -> int:
    """A contrast that several claims share counts once. A test against the margin is one for each margin."""
    own = ["expect", "margin", "scale"] if p_value in ("p_within", "p_beyond") else []
    scale = pl.when(pl.col("minus").is_not_null()).then("scale").alias("of_difference")
    return claims.drop_nulls(p_value).select(*_CONTRAST, scale, *own).n_unique()


def _claims(claims: pl.DataFrame) -> str:
    kinds = {"p_moved": "of whether anything moved", "p_within": "of falling within the margin"}
    kinds["p_beyond"] = "of going beyond it"
    sizes = [f"{counted(n, 'test')} {words}" for p, words in kinds.items() if (n := claim_family(claims, p))]
    return (
        f"Each column is a family over all the declared claims: {listed(sizes)}." if sizes else "None could be tested."
    )


def _effects(tables: Tables) -> str:
    others = tables["effects"].filter(~pl.col("declared"))
    sizes = {
        "“claims” is the contrasts that the claims declare": [
            claim_family(tables["claims"], p) for p in ("p_value", "p_moved")
        ],
        "“others” is all the other effects, which are exploratory": [others[p].count() for p in ("p_value", "p_moved")],
    }
    return " ".join(
        f"The family {words}: {counted(scores, 'test')} of the score, and {ability} of ability or of free answers."
        for words, (scores, ability) in sizes.items()
        if scores
    )


def with_family(layout: Layout) -> Layout:
    """The effects are of two families, so each row says which is its own."""
    text, numbers = layout
    return text, numbers | {
        "Family": lambda row: None if row["withheld"] else "claims" if row["declared"] else "others"
    }
