"""What the generators have in common."""

import gc
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from tomflow_core.errors import TomflowError
from tomflow_core.records import Item

Split = Literal["train", "test"]

NAMES: dict[Split, list[str]] = {
    "train": "Anna Ben Clara David Emma Frank Grace Henry Iris Jack Kate Leo Mary Nick Olivia Paul".split(),
    "test": "Rose Sam Tina Victor Wendy Adam Beth Carl Diana Eric Fiona George Helen Ian Julia Kevin".split(),
}
_ATTEMPTS = 1000


@dataclass(frozen=True)
class Numbered:
    """A generator that can write any story without those before it, because it never has to draw one again for being
    like an earlier one."""

    questions: int
    """On every story. Each has a foil."""
    cluster: Callable[[int, Split], str]
    write: Callable[[Iterable[int], Split], list[Item]]


@contextmanager
def _uncollected() -> Iterator[None]:
    """The collector would go through all the items so far, again and again, for a fifth of the time or more."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def distinct_stories(name: str, count: int, write: Callable[[random.Random, int], list[Item]]) -> list[Item]:
    """The items of `count` stories, no two with the same text. More stories begin with the same ones.

    `write` takes a generator and the story's number, and returns no items to be asked again.
    """
    return numbered_stories(name, range(count), write)


@_uncollected()
def numbered_stories(
    name: str, numbers: Iterable[int], write: Callable[[random.Random, int], list[Item]]
) -> list[Item]:
    items: list[Item] = []
    seen: set[str] = set()
    for number in numbers:
        rng = random.Random(f"{name}/{number}")
        attempts = (write(rng, number) for _ in range(_ATTEMPTS))
        story = next((story for story in attempts if story and story[0].context not in seen), None)
        if story is None:
            raise TomflowError(f"{name} cannot make more than about {number} different stories. Ask for fewer.")
        seen.add(story[0].context)
        items += story
    return items
