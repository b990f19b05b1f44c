"""What a benchmark module declares, and the choice of items from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tomflow_benchmarks.settings import OptionStyle, Selection
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.records import Item, ItemSet
from tomflow_data.sampling import shuffled_stories
from tomflow_data.sources import Source


@dataclass(frozen=True)
class Benchmark:
    source: Source
    version: int
    """Raise it when the items change."""
    load: Callable[[Path], ItemSet]
    """Reads the folder that holds the source's files. A benchmark without files ignores it."""
    options: OptionStyle | None
    """How its options are asked by default. None for free answers, which a judge scores."""
    breakdowns: tuple[str, ...] = ()
    """The tags by which its scores are also reported."""


def select(items: Sequence[Item], selection: Selection) -> list[Item]:
    for tag, values in selection.where.items():
        present = tag_values(items, tag)
        for value in values:
            if value not in present:
                raise TomflowError(f'No item of {selection.source} has {tag} "{value}". {suggest(value, present)}')
    kept = [item for item in items if all(item.tags.get(tag) in values for tag, values in selection.where.items())]
    stories = shuffled_stories(kept, selection.seed, selection.per_story)
    if len(stories) < (selection.stories or 1):
        raise TomflowError(
            f"{selection.source} has {len(stories)} stories that fit, too few for this study. "
            "Lower `stories`, or widen `where`."
        )
    chosen = {item.item_id for story in stories[: selection.stories] for item in story}
    return [item for item in kept if item.item_id in chosen]


def tag_values(items: Sequence[Item], tag: str) -> set[str]:
    tags = {name for item in items for name in item.tags}
    if tag not in tags:
        raise TomflowError(f"These items have no tag {tag}. {suggest(tag, tags)}")
    return {item.tags[tag] for item in items if tag in item.tags}
