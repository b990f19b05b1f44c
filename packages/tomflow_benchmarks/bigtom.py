"""BigToM: 200 templates, each assembled into three tasks with a true and a false belief."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from tomflow_benchmarks.benchmark import Benchmark
from tomflow_benchmarks.pairs import by_belief
from tomflow_core.records import Item, ItemSet
from tomflow_data import sources
from tomflow_data.sampling import shuffled_options


def load(folder: Path) -> ItemSet:
    with (folder / "data/bigtom/bigtom.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, delimiter=";"))
    return ItemSet([item for number, row in enumerate(rows) for item in _items(str(number), row)])


def _items(template: str, row: list[str]) -> Iterator[Item]:
    # The fourth sentence states the first belief. It is left out, so that the belief has to be inferred.
    setting, desire, percept, _, event = re.split(r"(?<=\.) ", row[0].strip())
    # Each pair is for someone who is aware of the event, then for someone who is not.
    percepts, deeds, beliefs, plans = row[1:3], row[3:5], [row[8], row[11]], [row[10], row[13]]
    tasks = {
        "forward_belief": (percepts, row[5], beliefs),
        "forward_action": (percepts, row[7], plans),
        "backward_belief": (deeds, row[5], beliefs),
    }
    for task, (endings, question, answers) in tasks.items():
        for belief, ending, answer in zip(("true", "false"), endings, answers, strict=True):
            item_id = f"{template}/{task}/{belief}"
            yield Item(
                item_id=item_id,
                cluster=template,
                context=" ".join([setting, desire, percept, event, ending]),
                question=question,
                options=shuffled_options(item_id, answers),
                answer=answer,
                tags={"task": task, "belief": belief},
                units={f"{task}_both": template},
            )


BENCHMARK = Benchmark(
    sources.BIGTOM,
    version=1,
    load=load,
    options="letters",
    breakdowns=("task", "belief"),
    headline=("forward_belief_both", "forward_action_both", "backward_belief_both"),
    matching=by_belief("task"),
)
