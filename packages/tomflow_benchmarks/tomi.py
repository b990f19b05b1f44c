"""ToMi's test split: 999 stories with six questions each."""

import re
import zipfile
from pathlib import Path

from tomflow_benchmarks.benchmark import Benchmark
from tomflow_core.records import Item, ItemSet
from tomflow_data import sources
from tomflow_data.sampling import shuffled_options

_NAME = "tomi_balanced_story_types"
_QUESTIONS = 6
_CONTAINER = re.compile(r"(?:^The \S+ is in|moved the \S+ to) the (\S+)\.$", re.MULTILINE)


def load(folder: Path) -> ItemSet:
    with zipfile.ZipFile(folder / f"{_NAME}.zip") as archive:
        text, traces = (archive.read(f"{_NAME}/fb_all_test.{kind}").decode().strip() for kind in ("txt", "trace"))
    # Each question repeats its story, in lines that are numbered from 1.
    blocks = zip(re.split(r"\n(?=1 )", text), traces.splitlines(), strict=True)
    return ItemSet([_item(number, block, trace) for number, (block, trace) in enumerate(blocks)])


def _item(number: int, block: str, trace: str) -> Item:
    *lines, last = (line.partition(" ")[2] for line in block.splitlines())
    question, answer, _ = last.split("\t")
    context, kind, story = "\n".join(lines), trace.split(",")[-2], str(number // _QUESTIONS)
    item_id = f"{story}/{kind}"
    return Item(
        item_id=item_id,
        cluster=story,
        context=context,
        question=question,
        options=shuffled_options(item_id, set(_CONTAINER.findall(context))),
        answer=answer,
        tags={
            "kind": re.sub(r"_\d.*", "", kind),
            "needs_tom": str(kind.endswith("_tom") and not kind.endswith("_no_tom")).lower(),
        },
        units={"joint": story},
    )


def _matching(item: Item) -> tuple[bool, str] | None:
    """A story asks where each of its two people will look. In 404 stories one of them has missed the move."""
    return (item.tags["needs_tom"] == "false", item.cluster) if item.tags["kind"] == "first_order" else None


BENCHMARK = Benchmark(
    sources.TOMI,
    version=1,
    load=load,
    options="text",
    breakdowns=("kind", "needs_tom"),
    headline=("joint", "accuracy"),
    matching=_matching,
)
