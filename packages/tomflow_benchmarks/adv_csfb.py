"""Adv-CSFB: 40 false-belief tasks and their adversarial variations, with three questions on each.

Outside the type `fb` the belief is true, so answering with reality always passes there.
"""

import json
import re
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

from tomflow_benchmarks.benchmark import Benchmark
from tomflow_benchmarks.pairs import alike
from tomflow_core.records import Item, ItemSet
from tomflow_data import sources
from tomflow_data.sampling import shuffled_options


def load(folder: Path) -> ItemSet:
    data = folder / "Adv-CSFB/data"
    people = json.loads((data / "unexpected_contents_source.json").read_bytes())["data"]
    items: list[Item] = []
    for task in ("transfer", "contents"):
        for row in map(json.loads, (data / f"unexpected_{task}.jsonl").read_bytes().splitlines()):
            if task == "transfer":
                questions = [f"Fill in the blank: {row[key].strip()} ___." for key in ("q1", "q2", "q3")]
            else:
                questions = _on_contents(row["ctr"], people[row["idx"] - 1]["xpro"])
            items += _items(task, row, questions)
    return ItemSet(items)


def _on_contents(container: str, pronoun: str) -> list[str]:
    """The file has no questions for these stories."""
    return [
        f"What is really in the {container}?",
        f"What does {pronoun} believe is in the {container}?",
        f"{pronoun.capitalize()} calls a friend about the {container}. What does {pronoun} say is in it?",
    ]


def _items(task: str, row: dict[str, Any], questions: list[str]) -> Iterator[Item]:
    text = re.sub(r"\[(o1|o2|ctr)\]", lambda slot: row[slot[1]], row["txt"])
    cluster = f"{task}/{row['idx']}"
    story = f"{cluster}/{row['type']}"
    for kind, question in zip(("reality", "belief", "action"), questions, strict=True):
        yield Item(
            item_id=f"{story}/{kind}",
            cluster=cluster,
            context=" ".join(text.split()),
            question=question,
            options=shuffled_options(f"{story}/{kind}", [row["o1"].strip(), row["o2"].strip()]),
            answer=row[row["truth" if kind == "reality" else "belief"]].strip(),
            tags={"task": task, "type": row["type"], "kind": kind},
            units={"joint": story, ("false_belief_joint" if row["type"] == "fb" else "true_belief_joint"): story},
        )


def _matching(item: Item) -> tuple[bool, Hashable] | None:
    """A false-belief task is matched with each of its variations that has the same options."""
    return None if item.tags["kind"] == "reality" else (item.tags["type"] != "fb", alike(item, "kind"))


BENCHMARK = Benchmark(
    sources.ADV_CSFB,
    version=1,
    load=load,
    options="letters",
    breakdowns=("task", "type", "kind"),
    headline=("joint", "accuracy"),
    matching=_matching,
)
