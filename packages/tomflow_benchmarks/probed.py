"""Items as a probe sees them: in which orders of their options, and with which labels."""

from collections.abc import Mapping, Sequence

from tomflow_benchmarks.benchmark import tag_values
from tomflow_benchmarks.prompts import option_lines
from tomflow_benchmarks.settings import Asking, OptionStyle
from tomflow_benchmarks.trials import trials
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.hashing import digest
from tomflow_core.records import Item

POSITION = "answer_position"
"""A label that every item whose options are shown has, beside its tags."""


def as_shown(items: Sequence[Item], options: OptionStyle, shuffles: int, seed: int) -> list[Item]:
    """Each item once for each order in which it is asked."""
    asking = Asking(modes=["choice"], options=options, shuffles=shuffles, seed=seed)
    return [_with_position(t.item) if option_lines(t.item, options) else t.item for t in trials(items, asking)]


def labelled(shown: Sequence[Item], label: str, where: Mapping[str, Sequence[str]]) -> list[int]:
    """The places of the items that have the label, and the tags of `where`."""
    if label == POSITION and not any(label in item.tags for item in shown):
        raise TomflowError(f"A probe of {POSITION} needs prompts that show the options. Use `options: letters`.")
    tag_values(shown, label)
    for tag, values in where.items():
        present = tag_values(shown, tag)
        if absent := [value for value in values if value not in present]:
            raise TomflowError(f'No item has {tag} "{absent[0]}". {suggest(absent[0], present)}')
    return [
        place
        for place, item in enumerate(shown)
        if label in item.tags and all(item.tags.get(tag) in values for tag, values in where.items())
    ]


def subsets(shown: Sequence[Item], places: list[int], by: str | None) -> dict[str | None, list[int]]:
    """All the places, under None, and then those with each value of a tag."""
    levels = sorted(tag_values([shown[place] for place in places], by)) if by else []
    return {None: places} | {level: [p for p in places if shown[p].tags.get(str(by)) == level] for level in levels}


def with_shuffled(shown: Sequence[Item], places: Sequence[int], label: str, seed: int) -> list[Item]:
    """The items at these places exchange their labels at random."""
    drawn = sorted(places, key=lambda place: digest(["labels", seed, place]))
    items = list(shown)
    for place, other in zip(places, drawn, strict=True):
        items[place] = shown[place].model_copy(update={"tags": shown[place].tags | {label: shown[other].tags[label]}})
    return items


def _with_position(item: Item) -> Item:
    return item.model_copy(update={"tags": item.tags | {POSITION: str(item.options.index(item.answer) + 1)}})
