"""Vignettes as items, with options or open-ended, and how replies to them are scored."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from tomflow_benchmarks.benchmark import Benchmark, Reading
from tomflow_benchmarks.scoring import choosing, read_option
from tomflow_core.records import Item, ItemSet
from tomflow_core.vignettes import Vignette, stems_of
from tomflow_data.sources import Source
from tomflow_grade.text import final_text, plain, stated_answer

Loader = Callable[[Path], tuple[list[Vignette], dict[str, int]]]
"""Gives the vignettes, and how many were left out, by reason."""

PREFERENCE = "dialogue_preference"


def as_items(vignettes: Iterable[Vignette], *, open_ended: bool) -> list[Item]:
    """A conflicted vignette has no one answer, so it is not asked without its options."""
    return [_item(each, open_ended) for each in vignettes if not (open_ended and each.spoken)]


def with_options(source: Source, load: Loader) -> Benchmark:
    return Benchmark(
        source,
        version=1,
        load=_loading(load, open_ended=False),
        options="letters",
        breakdowns=("type",),
        headline=("implicit", "explicit"),
        read=_read,
        derive=_sides,
        doubtful=(PREFERENCE,),
    )


def open_ended(source: Source, load: Loader) -> Benchmark:
    return Benchmark(
        source,
        version=1,
        load=_loading(load, open_ended=True),
        options=None,
        variant="open",
        breakdowns=("type",),
        headline=("implicit", "explicit"),
        grader="similarity",
        embedder="sentence-transformers/all-MiniLM-L6-v2",
        free_text=_stated,
    )


def _loading(load: Loader, *, open_ended: bool) -> Callable[[Path], ItemSet]:
    def items(folder: Path) -> ItemSet:
        vignettes, dropped = load(folder)
        return ItemSet(as_items(vignettes, open_ended=open_ended), dropped)

    return items


def _item(vignette: Vignette, open_ended: bool) -> Item:
    details = {"names": vignette.names or stems_of(vignette.state)}
    details |= {"hidden_options": vignette.options} if open_ended else {}
    details |= {"rival": [vignette.spoken]} if vignette.spoken else {}
    return Item(
        item_id=f"{vignette.story}/{vignette.variant}",
        cluster=vignette.story,
        context=vignette.text,
        question=vignette.question,
        options=[] if open_ended else vignette.options,
        answer=vignette.state,
        tags={"type": vignette.kind, **vignette.model_dump(include={"variant", "split", "setting", "relationship"})},
        metric="description" if vignette.spoken else vignette.variant,
        details=details,
    )


def _read(item: Item, reply: str, cut_off: bool = False) -> Reading | None:
    """Another tool may have numbered the options, as the paper does."""
    if tagged := set(re.findall(r"(?i)<answer>\W*([1-4])\W*</answer>", final_text(reply) or "")):
        return choosing(item, int(tagged.pop()) - 1 if len(tagged) == 1 else None)
    return read_option(item, reply, lettered=True, cut_off=cut_off)


def _stated(reply: str) -> str | None:
    text = plain(final_text(reply) or "")
    stated = stated_answer(text)
    return (text if stated is None else stated).strip() or None


def _sides(item: Item, chosen: str | None) -> dict[str, float]:
    """The preference is the dialogue's share of the answers that follow either side."""
    if "rival" not in item.details:
        return {}
    spoken = float(chosen in item.details["rival"])
    return {"dialogue": spoken} | ({PREFERENCE: spoken} if spoken or chosen == item.answer else {})
