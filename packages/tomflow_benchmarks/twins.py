"""Twins: one question after two stories, of which one leaves a true belief and the other a false one."""

import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from tomflow_benchmarks.grouping import Grouping
from tomflow_benchmarks.pairs import BOTH
from tomflow_benchmarks.story_spans import whole
from tomflow_core.records import Item
from tomflow_data.mentions import words

_WORD = re.compile(r"\w+")
_WITHIN_A_SENTENCE = re.compile(r"(?<=[\w,] )\w{2,}")
_GENDERED = re.compile(r"\b(?:he|she|him|her|his|hers|himself|herself)\b", re.I)


class UnusableError(Exception):
    """A matched pair gives no twins. The message says why, and can follow "because"."""


@dataclass(frozen=True)
class Twins:
    item: Item
    """Gives the question and the options. Its own story and answer are those of one of the twins."""
    stories: tuple[str, str]
    """That of the true belief, then that of the false one."""
    answers: tuple[int, int]
    """Where the right answer to each stands among the options."""

    def told(self, story: str) -> Item:
        return self.item.model_copy(update={"context": story})

    def renamed(self, names: Mapping[str, str]) -> "Twins":
        return replace(self, stories=(_replaced(self.stories[0], names), _replaced(self.stories[1], names)))


def spread_pairs(grouping: Grouping, seed: int) -> dict[str, tuple[Item, Item]]:
    """The matched pairs by their group's id. They are shuffled so that the first few hold many clusters."""
    named = {f"{BOTH}:{false.item_id}+{true.item_id}": (false, true) for false, true in grouping.pairs}
    clusters = defaultdict(list)
    for name in random.Random(seed).sample(sorted(named), len(named)):
        clusters[grouping.clusters[name]].append(name)
    return {name: named[name] for turn in zip_longest(*clusters.values()) for name in turn if name}


def twins_of(false: Item, true: Item, rng: random.Random) -> Twins:
    """Where one story is asked about two people, either question is kept, and the two exchange their names."""
    item, other = (false, true) if rng.random() < 0.5 else (true, false)
    if not (false.context.strip() and true.context.strip()):
        raise UnusableError("an item has no story")
    if false.question == true.question and false.context != true.context:
        story = other.context
    elif false.context == true.context:
        story = _replaced(item.context, _exchange(item, other))
    else:
        raise UnusableError("the items differ in both story and question")
    if not item.options:
        item = item.model_copy(update={"options": [true.answer, false.answer], "labels": []})
    options = list(map(words, item.options))
    if words(other.answer) not in options:
        raise UnusableError("one item's answer is none of the other's options")
    stories = (item.context, story) if other is false else (story, item.context)
    return Twins(item, stories, (options.index(words(true.answer)), options.index(words(false.answer))))


def names_in(items: Sequence[Item]) -> list[str]:
    """The words that have a capital within a sentence, and are never written without one."""
    texts = {text for item in items for text in (item.context, item.question)}
    every = {word for text in texts for word in _WORD.findall(text)}
    within = {word for text in texts for word in _WITHIN_A_SENTENCE.findall(text)}
    return sorted(word for word in within if word.istitle() and word.lower() not in every)


def replaceable(twins: Twins, pool: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words of the pool that only the stories hold, and those that could take their place."""
    told, asked = " ".join(twins.stories), " ".join([twins.item.question, *twins.item.options])
    free = [word for word in pool if not _holds(asked, word)]
    return [word for word in free if _holds(told, word)], [word for word in free if not _holds(told, word)]


def _exchange(item: Item, other: Item) -> dict[str, str]:
    """The exchange of two names that turns the one question into the other."""
    pairs = zip(_WORD.findall(item.question), _WORD.findall(other.question), strict=False)
    ours, theirs = next((pair for pair in pairs if pair[0] != pair[1]), ("", ""))
    names = {ours: theirs, theirs: ours}
    if not (ours.istitle() and theirs.istitle() and _replaced(other.question, names) == item.question):
        raise UnusableError("the two questions differ in more than a person's name")
    if any(_holds(text, name) for text in (*item.options, item.answer, other.answer) for name in names):
        raise UnusableError("an option names one of the two people")
    if not any(_holds(item.context, name) for name in names):
        raise UnusableError("the story names neither of the two people")
    if _GENDERED.search(item.context):
        raise UnusableError('the story has a word such as "she", which an exchange of names could make wrong')
    return names


def _holds(text: str, word: str) -> bool:
    return word in text and bool(re.search(whole(word), text))


def _replaced(text: str, names: Mapping[str, str]) -> str:
    return re.sub("|".join(map(whole, names)), lambda match: names[match[0]], text) if names else text
