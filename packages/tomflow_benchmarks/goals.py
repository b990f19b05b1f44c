"""For steering along a label: the answer that each item would have if its label had the other value."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from tomflow_benchmarks.pairs import Matching, alike, matched_pairs
from tomflow_benchmarks.probed import POSITION
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.records import Item
from tomflow_data.mentions import words
from tomflow_data.sampling import shuffled_clusters


class Aimed(NamedTuple):
    item: Item
    """As it is shown."""
    side: int
    """Which of the two values it has."""
    goal: int
    """The option that goes with the other."""


def two_values(items: Sequence[Item], label: str, named: Sequence[str] | None) -> list[str]:
    present = sorted({item.tags[label] for item in items})
    if absent := [value for value in named or () if value not in present]:
        raise TomflowError(f'None of the task\'s items has {label} "{absent[0]}". {suggest(absent[0], present)}')
    if len(present) < 2:
        raise TomflowError(f"A direction needs two values of {label}, and the task's items have {len(present)}.")
    if len(values := list(named or present)) > 2:
        some = ", ".join(present[:6]) + ", ..." * (len(present) > 6)
        raise TomflowError(f"The label {label} has {len(present)} values ({some}). Name two of them in `values`.")
    return values


def aimed_stories(
    shown: Sequence[Item], label: str, values: Sequence[str], matching: Matching | None, seed: int
) -> list[list[Aimed]]:
    """The items that have a goal, by story, in a seeded order. Stories that a pair joins count as one."""
    items = [item for item in shown if item.options and item.tags[label] in values]
    pairs = [] if label == POSITION else _twins(items, label, values, matching)
    twins = {one.item_id: other.answer for pair in pairs for one, other in (pair, pair[::-1])}
    answers = [{item.answer for item in items if item.tags[label] == value} for value in values]
    joined: dict[str, str] = {}

    def first(story: str) -> str:
        return first(joined[story]) if story in joined else story

    def goal(item: Item, other: int) -> int | None:
        if label == POSITION:
            return place if (place := int(values[other]) - 1) < len(item.options) else None
        always = next(iter(answers[other])) if all(len(each) == 1 for each in answers) else item.answer
        wanted = words(twins.get(item.item_id, always))
        places = (place for place, option in enumerate(item.options) if words(option) == wanted != words(item.answer))
        return next(places, None)

    for pair in pairs:
        if len(both := sorted({first(item.cluster) for item in pair})) == 2:
            joined[both[1]] = both[0]
    stories: dict[str, list[Aimed]] = {}
    for item in items:
        side = values.index(item.tags[label])
        if (place := goal(item, 1 - side)) is not None:
            stories.setdefault(first(item.cluster), []).append(Aimed(item, side, place))
    if not stories:
        raise TomflowError(
            f"It is not known which answer goes with the other value of {label}. That takes items with options, and "
            "either two items on one story that differ in the label and in their answer, or one answer for each value."
        )
    return [stories[name] for name in shuffled_clusters(stories, seed)]


def _twins(
    items: Sequence[Item], label: str, values: Sequence[str], matching: Matching | None
) -> list[tuple[Item, Item]]:
    """The benchmark's own pairs, if they differ in this label. Else items with the same story and options."""

    def by_label(item: Item) -> tuple[bool, Hashable]:
        return item.tags[label] == values[1], alike(item)

    own = [(one, other) for one, other in matched_pairs(items, matching) if one.tags[label] != other.tags[label]]
    return own or matched_pairs(items, by_label)
