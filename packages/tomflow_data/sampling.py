"""Seeded choices of items.

Stories and questions are ranked by a hash, so a choice does not depend on the order of a file or on a library's
random numbers, and a larger sample contains a smaller one.
"""

from collections import defaultdict
from collections.abc import Sequence

from tomflow_core.hashing import digest
from tomflow_core.records import Item


def story_id(text: str) -> str:
    return digest(" ".join(text.split()))[:12]


def shuffled_stories(items: Sequence[Item], seed: int | str, per_story: int | None = None) -> list[list[Item]]:
    """The stories in a seeded order, each with at most `per_story` of its questions."""
    stories = defaultdict(list)
    for item in sorted(items, key=lambda item: digest([seed, item.item_id])):
        stories[item.cluster].append(item)
    return [stories[cluster][:per_story] for cluster in sorted(stories, key=lambda cluster: digest([seed, cluster]))]
