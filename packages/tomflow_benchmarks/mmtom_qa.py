"""MMToM-QA's text form: inferring a belief or a goal from someone's search of an apartment."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from tomflow_agents.planning.copying import by_copying
from tomflow_benchmarks.benchmark import Benchmark, Reference
from tomflow_benchmarks.prompts import planning_request
from tomflow_benchmarks.scoring import highest, share_right
from tomflow_benchmarks.settings import Asking
from tomflow_core.findings import Who
from tomflow_core.metrics import ACCURACY, Metric
from tomflow_core.records import Item, ItemSet
from tomflow_data import sources

_PARTS = re.compile(r"(.*)\nQuestion: (.*) \(a\) (.*) \(b\) (.*) Please respond with either a or b\.", re.DOTALL)


def load(folder: Path) -> ItemSet:
    lines = (folder / "Benchmark/questions.json").read_bytes().splitlines()  # JSON Lines, whatever its name says.
    return ItemSet([_item(number, json.loads(line)) for number, line in enumerate(lines)])


def _item(number: int, row: dict[str, Any]) -> Item:
    context, question, *options = (part.strip() for part in _PARTS.findall(row["question"])[0])
    kind = str(row["question_type"])
    return Item(
        item_id=str(number),
        cluster=str(row["episode"]),
        context=context,
        question=question,
        options=options,
        answer=options["ab".index(row["answer"])],
        tags={"inference": "belief" if kind.startswith("1") else "goal", "type": kind},
    )


def _baselines(items: Sequence[Item], asking: Asking) -> dict[str, dict[str, float]]:
    """The parser and the beliefs do much of inverse planning's work, whatever the policy."""
    if not asking.inverse_planning:
        return {}
    scores = []
    for item in items:
        found = by_copying(planning_request(item.item_id, item)).logprobs
        scores.append(share_right(item, highest(found)) if found else 0.0)
    return {str(Metric(ACCURACY, planned=True)): {Who.CHANCE: 0.5, Who.COPYING: fmean(scores)}}


BENCHMARK = Benchmark(
    sources.MMTOM_QA,
    version=1,
    load=load,
    options="letters",
    breakdowns=("inference", "type"),
    method="inverse_planning",
    baselines=_baselines,
    references=(Reference(Who.PEOPLE, 0.930, "the authors' leaderboard, with the videos as well as the text"),),
)
