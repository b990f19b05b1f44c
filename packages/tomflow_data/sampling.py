"""Seeded choices of items.

Stories and questions are ranked by a hash, so a choice does not depend on the order of a file or on a library's
random numbers, and a larger sample contains a smaller one.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from tomflow_core.hashing import digest
from tomflow_core.records import Item


def story_id(text: str) -> str:
    return digest(" ".join(text.split()))[:12]


def shuffled_stories(items: Sequence[Item], seed: int | str, per_story: int | None = None) -> list[list[Item]]:
    """The stories in a seeded order, each with at most `per_story` of its questions."""
    stories = defaultdict(list)
    for item in sorted(items, key=lambda item: digest([seed, item.item_id])):
        stories[item.cluster].append(item)
    return [stories[cluster][:per_story] for cluster in shuffled_clusters(stories, seed)]


def shuffled_clusters(clusters: Iterable[str], seed: int | str) -> list[str]:
    return sorted(clusters, key=lambda cluster: digest([seed, cluster]))


def stratified_sets(items: Sequence[Item], count: int, seed: int) -> list[Item]:
    """The items of `count` values of the tag `set`. Each `stratum` gets its share, by Sainte-Laguë's rule."""
    strata = defaultdict(set)
    for item in items:
        strata[item.tags.get("stratum")].add(item.tags["set"])
    turns = [
        ((rank + 0.5) / len(names), digest([seed, name]), name)
        for names in strata.values()
        for rank, name in enumerate(sorted(names, key=lambda name: digest([seed, name])))
    ]
    chosen = {name for *_, name in sorted(turns)[:count]}
    return [item for item in items if item.tags["set"] in chosen]


def shuffled_options(item_id: str, options: Iterable[str]) -> list[str]:
    """For a source that always lists the gold option in one place."""
    return sorted(options, key=lambda option: digest([item_id, option]))
