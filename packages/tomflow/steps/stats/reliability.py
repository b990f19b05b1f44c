"""Each test's reliability among the study's checkpoints."""

from functools import reduce

import numpy as np
import polars as pl

from tomflow.steps.stats.evidence import Evidence
from tomflow_stats.comparison import columns, with_intervals
from tomflow_stats.reliability import reliability

SCHEMA = (
    columns(pl.String, "benchmark metric")
    | with_intervals("reliability ability_reliability")
    | columns(pl.Int64, "n_checkpoints n_items n_clusters")
)


def reliabilities(evidence: Evidence) -> pl.DataFrame:
    """A habit is reliable too, so ability has a figure of its own. An average over tasks has none: see its items'.
    Nor has a corrected score, which single stories do not have."""
    final = [condition for condition, label in evidence.conditions.items() if label.is_final]
    rows = []
    for test in evidence.measured:
        taken = [scores for condition in final if (scores := evidence.scores.get((*test, condition)))]
        if not taken or taken[0].tasks is not None or taken[0].rated is not None:
            continue
        items = reduce(np.intersect1d, (scores.items for scores in taken))
        kept = [np.isin(scores.items, items) for scores in taken]
        clusters = taken[0].clusters[kept[0]]
        row = dict[str, object](zip(("benchmark", "metric"), test, strict=True))
        for name, tables in (
            ("reliability", [s.values for s in taken]),
            ("ability_reliability", [s.ability for s in taken]),
        ):
            known = [table[:, own] for table, own in zip(tables, kept, strict=True) if table is not None]
            if known:
                found = reliability(np.concatenate(known), clusters, evidence.stats.confidence)
                row |= dict(zip(with_intervals(name), found, strict=True))
        counts = sum(len(scores.seeds) for scores in taken), len(items), len(np.unique(clusters))
        rows.append(row | dict(zip(("n_checkpoints", "n_items", "n_clusters"), counts, strict=True)))
    return pl.DataFrame(rows, schema=SCHEMA)
