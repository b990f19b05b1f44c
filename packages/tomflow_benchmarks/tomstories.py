"""ToMStories: 5,932 model-written vignettes that show, tell or contradict a character's inner state."""

import re
from dataclasses import replace
from pathlib import Path

from tomflow_benchmarks import vignette_items
from tomflow_benchmarks.benchmark import Benchmark, Reading, Reference
from tomflow_benchmarks.scoring import choosing
from tomflow_core.records import Item, ItemSet
from tomflow_data import sources
from tomflow_data.tomstories import read_vignettes

# The layout and the form of the reply are the paper's. Its own instruction has no licence, so this one is tomflow's.
_OFFICIAL = (
    "Read the vignette for what it conveys beneath the surface. Think it through, and then write {what} inside "
    "<answer> tags.\n\nVignette: {{story}}\nQuestion: {{question}}"
)
_REFERENCES = tuple(
    Reference(who, value, "Subbiah, Tsai and McKeown, on open-ended answers", "implicit")
    for who, value in (("People", 0.64), ("Qwen-2.5-72B", 0.59))
)


def read_number(item: Item, reply: str, cut_off: bool = False) -> Reading | None:
    """The first of the digits 1 to 4 in the first tags, or else the last in the final 30 characters."""
    digits = re.findall("[1-4]", tagged(reply) or "")[:1] or re.findall("[1-4]", reply[-30:])
    return choosing(item, int(digits[-1]) - 1 if digits else None)


def tagged(reply: str) -> str | None:
    found = re.search("<answer>((?:(?!<answer>).)*?)</answer>", reply, re.DOTALL)
    return found[1].strip() or None if found else None


def _with_official(own: Benchmark) -> Benchmark:
    if own.options:
        wording = _OFFICIAL.format(what="the number of the best option") + "\n{options}"
        changes = {"wording": wording, "labels": [f" {number}." for number in "1234"]}
    else:
        changes = {"wording": _OFFICIAL.format(what="your answer, in a few words,")}

    def load(folder: Path) -> ItemSet:
        loaded = own.load(folder)
        return replace(loaded, items=[item.model_copy(update=changes) for item in loaded.items])

    official = replace(
        own,
        load=load,
        asking={"modes": ["generate"], "max_tokens": 400},
        as_published=True,
        read=read_number if own.options else None,
        free_text=own.free_text if own.options else tagged,
        skips_unread=not own.options,
    )
    return replace(own, official=official)


BENCHMARK = _with_official(vignette_items.with_options(sources.TOMSTORIES, read_vignettes))
OPEN = _with_official(replace(vignette_items.open_ended(sources.TOMSTORIES, read_vignettes), references=_REFERENCES))
