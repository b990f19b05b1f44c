"""ToMBench in English: 2,860 multiple-choice questions in 20 tasks."""

import json
import re
from pathlib import Path
from typing import Any

from tomflow_benchmarks.benchmark import Benchmark
from tomflow_core.records import Item, ItemSet
from tomflow_data import sources
from tomflow_data.sampling import story_id


def load(folder: Path) -> ItemSet:
    items = []
    clusters: dict[str, str] = {}
    for path in sorted((folder / "data").glob("*.jsonl")):
        cluster = ""
        with path.open(encoding="utf-8") as file:
            for number, row in enumerate(map(json.loads, filter(str.strip, file)), start=1):
                # The index restarts with each story, whose translation can differ a little between its questions.
                story = story_id(row["STORY"])
                cluster = clusters.setdefault(story, story if row["序号\nINDEX"] == 1 or not cluster else cluster)
                items.append(_item(row, path.stem, number, cluster))
    return ItemSet(items)


def _item(row: dict[str, Any], task: str, number: int, cluster: str) -> Item:
    # An absent option is a bare NaN, and some options repeat their letter.
    options = {
        letter: re.sub(rf"^{letter}\.\s*", "", text.strip())
        for letter in "ABCD"
        if isinstance(text := row[f"OPTION-{letter}"], str)
    }
    return Item(
        item_id=f"{task}/{number}",
        cluster=cluster,
        context=row["STORY"].strip(),
        question=row["QUESTION"].strip(),
        options=list(options.values()),
        answer=options[row["答案\nANSWER"].strip(". ")],
        tags={"task": task, "dimension": row["能力\nABILITY"].partition(":")[0].strip().lower()},
    )


BENCHMARK = Benchmark(sources.TOMBENCH, version=1, load=load, options="letters", breakdowns=("task", "dimension"))
