"""A control for any training set: the same stories and questions, with the answers permuted within a type of question.

What is permuted is an answer's role, such as the first place that its story names, so that it still fits its question.
The control thus teaches the format and the shares of the answers, and nothing about which one is right.
"""

import random
from collections import ChainMap, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from tomflow_core.records import Item
from tomflow_data.mentions import mentions, words

_TYPE_TAGS = ("task", "kind", "type", "order")
"""A tag such as `belief` must not be among these: it would keep every answer in its place."""
_LONGEST_NAME = 3
"""In words. A longer free answer is not looked for in other stories."""


@dataclass(frozen=True)
class _Roles:
    form: Hashable
    """Items of one form can exchange their roles."""
    choices: list[str]
    """The answers that the item allows, in the order of their roles. Empty if any text will do."""


def permuted(items: Sequence[Item], seed: str) -> list[Item]:
    """The items in their order. A rejected answer travels with its chosen one."""
    types = defaultdict(list)
    for place, item in enumerate(items):
        types[tuple(item.tags.get(tag) for tag in _TYPE_TAGS)].append(place)
    rng, changed = random.Random(seed), {}
    for places in types.values():
        roles, forms = dict(zip(places, _roles([items[place] for place in places]), strict=True)), defaultdict(list)
        for place in places:
            forms[roles[place].form].append(place)
        for takers in forms.values():
            for taker, giver in zip(takers, rng.sample(takers, len(takers)), strict=True):
                # With nobody to exchange with, an item would keep its right answer.
                lent = roles[giver].choices if len(takers) > 1 else _shuffled(roles[giver].choices, rng)
                changed[taker] = _answered(items[taker], roles[taker].choices, items[giver], lent)
    return [changed[place] for place in range(len(items))]


def _roles(items: Sequence[Item]) -> list[_Roles]:
    stories = defaultdict(set)
    for item in items:
        stories[frozenset(item.options or [item.answer])].add(item.cluster)
    names = {words(item.answer): item.answer for item in items if 0 < len(words(item.answer)) <= _LONGEST_NAME}

    def roles(item: Item) -> _Roles:
        named, shared = _named(item, names), len(stories[frozenset(item.options or [item.answer])]) > 1
        # With one role there would be nothing to permute.
        if item.answer in named and len(named) > 1:
            return _Roles(("named", len(named)), named)
        if not item.options:
            return _Roles(("free", words(item.answer) in names), [])
        by_length = sorted(item.options, key=lambda option: (len(option), option))
        return _Roles(tuple(by_length) if shared else ("own", len(by_length)), by_length)

    return list(map(roles, items))


def _named(item: Item, names: dict[tuple[str, ...], str]) -> list[str]:
    """Its options, or else the set's short answers, in the order in which its story first names them."""
    if item.options:
        places = dict(zip(item.options, mentions(item.context, item.options), strict=True))
        return sorted((option for option in places if places[option]), key=lambda option: places[option][0])
    story, known = words(item.context), ChainMap({words(text): text for text in (item.foil or "", item.answer)}, names)
    runs = (story[start : start + count] for start in range(len(story)) for count in range(1, _LONGEST_NAME + 1))
    return list(dict.fromkeys(known[run] for run in runs if run in known))


def _shuffled(choices: list[str], rng: random.Random) -> list[str]:
    return rng.sample(choices, len(choices))


def _answered(item: Item, choices: list[str], giver: Item, lent: list[str]) -> Item:
    """With the answers that have the roles among `choices` that the giver's have among `lent`."""
    if not choices:
        answer, foil = giver.answer, giver.foil
    else:
        answer = choices[lent.index(giver.answer)]
        foil = choices[lent.index(giver.foil)] if giver.foil in lent else None
    if item.foil is not None and foil in (None, answer):
        foil = item.answer if answer != item.answer else item.foil
    return item.model_copy(update={"answer": answer, "foil": foil})
