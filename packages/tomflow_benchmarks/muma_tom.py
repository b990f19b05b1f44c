"""MuMA-ToM as text: beliefs and social goals of two people in a home.

The descriptions seem to narrate all that the videos show, which is easier than the paper's setting.
"""

import json
from pathlib import Path
from typing import Any

from tomflow_benchmarks.benchmark import Benchmark, Reference
from tomflow_core.findings import Who
from tomflow_core.records import Item, ItemSet
from tomflow_data import sources


def load(folder: Path) -> ItemSet:
    episodes = json.loads((folder / "Files/questions.json").read_bytes())
    return ItemSet([_item(name, row, key) for name, row in episodes.items() for key in row["questions"]])


def _item(episode: str, row: dict[str, Any], key: str) -> Item:
    question, *options = (line.strip() for line in row["questions"][key].splitlines())
    return Item(
        item_id=f"{episode}/{key}",
        cluster=episode,
        context=_unescaped(row["description"]),
        question=question,
        options=[option.partition(") ")[2] for option in options],
        answer=row["answers"][key].strip().partition(") ")[2],
        tags={"kind": row["labels"][key]},
    )


def _unescaped(text: str) -> str:
    """It was saved as the `repr` of bytes. Two lack their closing quote, and so are no Python."""
    return text.removeprefix("b'").removesuffix("'").replace("\\n", "\n").replace("\\'", "'").strip()


BENCHMARK = Benchmark(
    sources.MUMA_TOM,
    version=1,
    load=load,
    options="letters",
    breakdowns=("kind",),
    references=(Reference(Who.PEOPLE, 0.935, "Shi et al. (2024), with the videos and the paper's own text"),),
)
