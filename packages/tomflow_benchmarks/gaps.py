"""The paired differences between two ways of asking one checkpoint, as metrics of their own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from tomflow_core.records import Verdict

_GAPS = {
    "planning_gap": ("planned_accuracy", "accuracy", "item_id"),
    "search_gap": ("searched_accuracy", "random_search_accuracy", "cluster"),
}
"""The one metric minus the other, and what they are paired by."""


def gaps(verdicts: Sequence[Verdict]) -> Iterator[Verdict]:
    for name, (one, other, key) in _GAPS.items():
        ones, others = (_by_mode(verdicts, metric, key) for metric in (one, other))
        for (mode, unit), rows in others.items():
            # Inverse planning is by likelihood, however the direct answer is read.
            if twins := ones.get((mode, unit)) or ones.get(("likelihood", unit)):
                yield Verdict(
                    **rows[0].model_dump(include={"benchmark", "cluster"}),
                    metric=f"{name}_{mode}",
                    item_id=unit,
                    status="scored",
                    score=fmean(row.score or 0 for row in twins) - fmean(row.score or 0 for row in rows),
                    response="",
                    descriptive=True,
                )


def _by_mode(verdicts: Sequence[Verdict], metric: str, key: str) -> dict[tuple[str, str], list[Verdict]]:
    groups = defaultdict(list)
    for row in verdicts:
        stem, _, mode = row.metric.rpartition("_")
        if stem == metric:
            groups[mode, getattr(row, key)].append(row)
    return groups
