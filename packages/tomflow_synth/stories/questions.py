"""Six questions on a story: reality, memory, and a belief of each order, two of them false.

They come in pairs with the same options and opposite answers, so whatever ignores the question scores a half.
"""

import random
import string
from collections.abc import Sequence
from typing import NamedTuple

from tomflow_core.records import Item
from tomflow_synth.stories.chains import OF_ORDER, Chain, members
from tomflow_synth.stories.narration import Cast, belief_question, narrate, plain_question
from tomflow_synth.stories.world import FACTS, Fact, Moment, Tell, World, belief, moment_of

# In each plan, two pairs of orders: that of the true belief, and that of the false one.
_PLANS = [
    ((1, 2), (3, 4)),
    ((2, 1), (4, 3)),
    ((1, 3), (2, 4)),
    ((3, 1), (4, 2)),
    ((1, 4), (3, 2)),
    ((4, 1), (2, 3)),
    ((1, 2), (4, 3)),
    ((2, 1), (3, 4)),
    ((1, 3), (4, 2)),
    ((3, 1), (2, 4)),
    ((1, 4), (2, 3)),
    ((4, 1), (3, 2)),
]
_SPACED = str.maketrans(dict.fromkeys(string.punctuation + string.whitespace + "\u2018\u2019\u201c\u201d\u2014", " "))


class Question(NamedTuple):
    kind: str
    chain: Chain
    fact: Fact
    answer: str
    foil: str


def choose(world: World, number: int, rng: random.Random) -> list[Question]:
    """The questions of story `number`, or none if it cannot support them all. An even count of stories is balanced."""
    first, facts = world.moments[0].shows, world.facts
    if not (changed := [fact for fact in FACTS if first[fact] != facts[fact]]):
        return []
    right = {fact: world.holding(fact, facts[fact]) for fact in FACTS}
    pairs = []
    for true_order, false_order in _PLANS[number % len(_PLANS)]:
        possible = [
            (fact, true, false)
            for fact, unclear in world.unclear.items()
            if (true := OF_ORDER[true_order] & right[fact] & ~unclear)
            and (false := OF_ORDER[false_order] & ~right[fact] & ~unclear)
        ]
        if not possible:
            return []
        pairs.append(rng.choice(possible))
    fact = rng.choice(changed)
    questions = [
        Question("reality", (), fact, facts[fact], first[fact]),
        Question("memory", (), fact, first[fact], facts[fact]),
    ]
    for fact, true, false in pairs:
        knowing, mistaken = rng.choice(members(true)), rng.choice(members(false))
        real, held = facts[fact], belief(world.moments, mistaken, fact)
        questions += [Question("belief", knowing, fact, real, held), Question("belief", mistaken, fact, held, real)]
    return questions


def write(cast: Cast, world: World, questions: Sequence[Question], story: str, rng: random.Random) -> list[Item]:
    context, untwisted = narrate(cast, world), _untwisted(world.moments)
    words, items = _spaced(context), []
    for pair in zip(questions[::2], questions[1::2], strict=True):
        fact = pair[0].fact
        article = "" if fact == "state" else "the "
        options = [article + question.answer for question in (pair if rng.random() < 0.5 else pair[::-1])]
        details = {"reality": [article + world.facts[fact]], **_mentions(words, options)}
        about = fact if fact != "state" else "visible state" if world.visible else "hidden state"
        for kind, chain, _, answer, foil in pair:
            truth = "none" if not chain else "true" if answer == world.facts[fact] else "false"
            tags = {"order": str(len(chain)), "belief": truth, "kind": kind, "about": about}
            for twist, moments in untwisted.items():
                decisive = moments and chain and belief(moments, chain, fact) != answer
                tags[twist] = "decisive" if decisive else "incidental" if moments else "absent"
            items.append(
                Item(
                    item_id=f"{story}/order{len(chain)}" if chain else f"{story}/{kind}",
                    cluster=story,
                    context=context,
                    question=belief_question(cast, chain, fact) if chain else plain_question(cast, kind, fact),
                    options=options,
                    answer=article + answer,
                    foil=article + foil,
                    tags=tags,
                    details=details,
                    # Pydantic would deep-copy these defaults, in a twentieth of the generator's time.
                    units={},
                    labels=[],
                )
            )
    return items


def _untwisted(moments: list[Moment]) -> dict[str, list[Moment]]:
    """For each twist, the story without it. Empty if it has none."""
    without = {
        "watching": [
            s if s.perceivers <= s.audience else moment_of(s.event, s.shows, s.audience, s.perceivers & s.audience)
            for s in moments
        ],
        "distraction": [
            s if s.perceivers >= s.audience else moment_of(s.event, s.shows, s.audience, s.perceivers | s.audience)
            for s in moments
        ],
        "lie": [s for s in moments if not (isinstance(s.event, Tell) and s.event.lie)],
    }
    return {twist: [] if other == moments else other for twist, other in without.items()}


def with_context(item: Item, context: str) -> Item:
    """The same question on another text, with the answers of the heuristics that read the text renewed."""
    details = {key: value for key, value in item.details.items() if key not in ("first place", "last place")}
    return item.model_copy(update={"context": context, "details": details | _mentions(_spaced(context), item.options)})


def _spaced(text: str) -> str:
    return f" {text.lower().translate(_SPACED)} "


def _mentions(words: str, options: Sequence[str]) -> dict[str, list[str]]:
    nouns = {option: noun for option in options if (noun := f" {option.rpartition(' ')[2].lower()} ") in words}
    if not nouns:
        return {}
    return {
        "first place": [min(nouns, key=lambda option: words.find(nouns[option]))],
        "last place": [max(nouns, key=lambda option: words.rfind(nouns[option]))],
    }
