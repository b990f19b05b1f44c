"""What steering takes from vignettes: pairs to find a direction in, and held-out scenes to write."""

from collections import defaultdict
from collections.abc import Sequence

from tomflow_benchmarks.benchmark import tag_values
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Item
from tomflow_core.vignettes import naming, stems_of

_TRAIN = "train"


def training_pairs(items: Sequence[Item]) -> list[tuple[Item, Item]]:
    """The implicit and the explicit item of each story of the training split that has both, in a fixed shuffle."""
    for tag in ("variant", "type", "split"):
        tag_values(items, tag)
    stories = defaultdict[str, dict[str, Item]](dict)
    for item in items:
        if item.tags.get("split") == _TRAIN and {"variant", "type"} <= item.tags.keys():
            stories[item.cluster].setdefault(item.tags["variant"], item)
    pairs = [(each["implicit"], each["explicit"]) for each in stories.values() if {"implicit", "explicit"} <= set(each)]
    if not pairs:
        raise TomflowError("A direction needs stories with `split` train, in both an implicit and an explicit variant.")
    return sorted(pairs, key=lambda pair: digest(pair[0].cluster))


def held_out(items: Sequence[Item], most: int) -> list[Item]:
    """The implicit item of each of some stories that have no part in the direction."""
    used = {item.cluster for item in items if item.tags.get("split") == _TRAIN}
    found = {
        item.cluster: item for item in items if item.tags.get("variant") == "implicit" and item.cluster not in used
    }
    if len(found) < 2:
        raise TomflowError("Steering is measured on implicit stories whose `split` is not train, and needs at least 2.")
    return [found[story] for story in sorted(found, key=digest)[:most]]


def names_of(item: Item) -> list[str]:
    return item.details.get("names") or stems_of(item.answer)


def masked(item: Item) -> Item:
    return item.model_copy(update={"context": naming(names_of(item)).sub("something", item.context)})


def scene_prompt(item: Item) -> str:
    """It does not say whether to show the state or to tell it: that is what steering is to change."""
    given = {"Place": item.tags.get("setting"), "The two are": item.tags.get("relationship")}
    given[f"The main character's {item.tags.get('type', 'state')}"] = item.answer
    lines = (f"{heading}: {text}" for heading, text in given.items() if text)
    return "\n".join(["Write a short scene from a story about two people.", *lines])
