"""Hu et al.'s test of pragmatics: 169 items on seven phenomena, each in five orders of its options."""

import csv
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from tomflow_benchmarks.benchmark import Benchmark, Reading, Reference
from tomflow_benchmarks.scoring import choosing, read_option
from tomflow_core.findings import Who
from tomflow_core.records import Item, ItemSet
from tomflow_data import sources

_FILE = re.compile(r"([A-Za-z]+)(_no-story)?_prompts_seed(\d)_examples0\.csv")
# The other phenomena end with their own question.
_QUESTIONS = {
    "CoherenceInference": "Do these two sentences make a coherent story?",
    "Humour": "Which ending makes the joke funny?",
}
_LAST_QUESTION = re.compile(r"(?:(.*) )?((?:What|Why|How)\b.*\?)", re.DOTALL)
_UNSTATED = "Why is this said?"
"""For the one item on deceit that ends without a question."""
# The share of right choices in the authors' files of 374 people's answers.
_PEOPLE = {
    "CoherenceInference": 0.857,
    "Deceits": 0.842,
    "Humour": 0.847,
    "IndirectSpeech": 0.886,
    "Irony": 0.919,
    "Maxims": 0.796,
    "Metaphor": 0.897,
}
_ALL_PEOPLE = 0.864


def load(folder: Path, *, story: bool = True, official: bool = False) -> ItemSet:
    items = []
    for path in sorted((folder / "prompts").glob("*.csv")):
        phenomenon, no_story, order = _FILE.findall(path.name)[0]
        if bool(no_story) != story:
            with path.open(encoding="utf-8-sig", newline="") as file:
                items += [_item(row, phenomenon, order, official) for row in csv.DictReader(file)]
    return ItemSet(items)


def _item(row: dict[str, str], phenomenon: str, order: str, official: bool) -> Item:
    options = [text.strip() for text in re.findall(r"^\d\) (.*)", row["prompt"], re.MULTILINE)]
    context, question = row["content"].strip(), _QUESTIONS.get(phenomenon)
    if not question:
        parts = _LAST_QUESTION.fullmatch(context)
        context, question = (parts[1] or "", parts[2]) if parts else (context, _UNSTATED)
    cluster = f"{phenomenon}/{row['item_id']}"
    return Item(
        item_id=f"{cluster}/{order}",
        cluster=cluster,
        context=context.strip(),
        question=question,
        options=options,
        answer=options[int(row["randomized_true_answer"]) - 1],
        tags={"phenomenon": phenomenon, "order": order},
        # The paper's prompt ends with a space, and the bare digit is the next token.
        wording=row["prompt"].replace(context.strip(), "{story}", 1) if official else None,
        labels=[str(number) for number in range(1, len(options) + 1)] if official else [],
    )


def _read_digit(item: Item, reply: str, cut_off: bool = False) -> Reading | None:
    digit = re.match(r"\W*(\d)(?!\d|\W*(?:or\W*)?\d)", reply)
    if digit and digit[1] in item.labels:
        return choosing(item, item.labels.index(digit[1]))
    return read_option(item, reply, lettered=False, cut_off=cut_off)


def _benchmark(*, story: bool) -> Benchmark:
    source = "Hu et al.'s data on 374 people"
    people = [Reference(Who.PEOPLE, value, source, where=("phenomenon", name)) for name, value in _PEOPLE.items()]
    people.append(Reference(Who.PEOPLE, _ALL_PEOPLE, source))
    own = Benchmark(
        sources.HU_PRAGMATICS,
        version=1,
        load=partial(load, story=story),
        options="letters",
        breakdowns=("phenomenon",),
        variant="" if story else "no_story",
        references=tuple(people) if story else (),
    )
    return replace(
        own, official=replace(own, load=partial(load, story=story, official=True), read=_read_digit, as_published=True)
    )


BENCHMARK = _benchmark(story=True)
NO_STORY = _benchmark(story=False)
