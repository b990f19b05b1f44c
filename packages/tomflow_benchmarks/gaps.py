"""The paired differences between two ways of asking one checkpoint, as metrics of their own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import get_args

from tomflow_core.metrics import ACCURACY, Metric
from tomflow_core.records import Mode, Verdict

_GAPS = {
    "planning_gap": (Metric(ACCURACY, planned=True), Metric(ACCURACY), "item_id"),
    "search_gap": (Metric("searched_accuracy"), Metric("random_search_accuracy"), "cluster"),
}
"""The one metric minus the other, and what they are paired by."""


def gaps(verdicts: Sequence[Verdict]) -> Iterator[Verdict]:
    for name, (one, other, key) in _GAPS.items():
        ones, others = (_by_mode(verdicts, metric, key) for metric in (one, other))
        for (mode, unit), rows in others.items():
            # Inverse planning is by likelihood, however the direct answer is read.
            if twins := ones.get((mode, unit)) or ones.get(("choice", unit)):
                yield Verdict(
                    **rows[0].model_dump(include={"benchmark", "cluster"}),
                    metric=str(Metric(name, mode)),
                    item_id=unit,
                    status="scored",
                    score=fmean(row.score or 0 for row in twins) - fmean(row.score or 0 for row in rows),
                    response="",
                    descriptive=True,
                )


def _by_mode(verdicts: Sequence[Verdict], metric: Metric, key: str) -> dict[tuple[Mode, str], list[Verdict]]:
    groups, modes = defaultdict(list), {str(metric.but(mode=mode)): mode for mode in get_args(Mode)}
    for row in verdicts:
        if mode := modes.get(row.metric):
            groups[mode, getattr(row, key)].append(row)
    return groups
