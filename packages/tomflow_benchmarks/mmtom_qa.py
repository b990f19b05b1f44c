"""MMToM-QA's text form: inferring a belief or a goal from someone's search of an apartment."""

import json
import re
from pathlib import Path
from typing import Any

from tomflow_benchmarks.benchmark import Benchmark, Reference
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


BENCHMARK = Benchmark(
    sources.MMTOM_QA,
    version=1,
    load=load,
    options="letters",
    breakdowns=("inference", "type"),
    method="inverse_planning",
    references=(Reference("People", 0.930, "the authors' leaderboard, with the videos as well as the text"),),
)
