"""Belief stories in several rooms, with lies, secret watchers and distraction, and questions to the fourth order."""

import random
from collections.abc import Iterable
from functools import partial

from tomflow_core.records import Item
from tomflow_synth.splits import Numbered, Split, numbered_stories
from tomflow_synth.stories.narration import draw_cast
from tomflow_synth.stories.plots import MOST_EVENTS, grow
from tomflow_synth.stories.questions import choose, write

_FEWEST_EVENTS = 6
_PLOTS = 10


def generate(stories: int, split: Split) -> list[Item]:
    return _stories(range(stories), split)


def _stories(numbers: Iterable[int], split: Split) -> list[Item]:
    return numbered_stories(f"story_world/{split}", numbers, partial(_story, split))


def _cluster(number: int, split: Split) -> str:
    return f"{split}/{number}"


def _story(split: Split, rng: random.Random, number: int) -> list[Item]:
    cast = draw_cast(split, rng)
    for _ in range(_PLOTS):
        world = cast.world()
        # Going on with a story that cannot support its questions yet is cheaper than starting afresh.
        for length in range(rng.randint(_FEWEST_EVENTS, MOST_EVENTS), MOST_EVENTS + 1):
            if questions := choose(grow(world, cast, rng, length), number, rng):
                return write(cast, world, questions, _cluster(number, split), rng)
    return []


NUMBERED = Numbered(6, _cluster, _stories)
"""There are over 10^8 openings, and at least six random events follow, so no two stories come out alike."""
