"""Tests on which a habit pays, and models that never read the question."""

import numpy as np

from tomflow_core.records import Item

PLACES = "box basket drawer bag jar chest bucket crate cupboard wardrobe suitcase tin".split()
FILLER = "kind tired early proud afraid hungry polite curious busy sorry".split()


def lopsided(random, stories=100):
    """Four questions on each story. The first place, No and the longest reason are each right more often than not."""
    items = []
    for story in range(stories):
        first, last, *absent = random.choice(PLACES, 4, replace=False).tolist()
        context = f"Story {story}. The key is in the {first}. Then it is moved to the {last}."
        reasons = sorted((" ".join(random.choice(FILLER, count)) for count in (1, 3, 5)), key=len, reverse=True)
        # Stories differ in how far they favour the habit, so their questions are not independent.
        lean = random.uniform(0.5, 0.85)
        where = ([first, last, *absent], [lean, 1 - lean, 0, 0])
        asked = [where, where, (["No", "Yes"], [lean + 0.1, 0.9 - lean]), (reasons, [0.6, 0.2, 0.2])]
        for number, (options, odds) in enumerate(asked):
            texts = {
                "context": context,
                "question": f"Question {number}?",
                "answer": str(random.choice(options, p=odds)),
            }
            order = random.permutation(options).tolist()
            items.append(Item(item_id=f"{story}/{number}", cluster=str(story), options=order, **texts))
    return items


def coin(item, random):
    return int(random.integers(len(item.options)))


def _named(item):
    return sorted(
        (n for n, each in enumerate(item.options) if f"the {each}." in item.context),
        key=lambda n: item.context.index(f"the {item.options[n]}."),
    )


def no_or_first(item, random):
    return item.options.index("No") if "No" in item.options else next(iter(_named(item)), 0)


def yes_or_last(item, random):
    return item.options.index("Yes") if "Yes" in item.options else next(reversed(_named(item)), 0)


def longest(item, random):
    """Among the reasons."""
    return item.options.index(max(item.options, key=len)) if len(item.options) == 3 else 0


def shortest(item, random):
    return item.options.index(min(item.options, key=len)) if len(item.options) == 3 else 0


def any_named(item, random):
    return int(random.choice(named)) if (named := _named(item)) else coin(item, random)


def mostly_first(item, random):
    return (no_or_first if random.random() < 0.6 else coin)(item, random)


def by_story(item, random):
    """It keeps to one way within a story, as a real model's liking for certain words does."""
    return (no_or_first if int(item.cluster) * 7 % 10 < 7 else yes_or_last)(item, random)


def first_option(item, random):
    return 0


def unreadable(item, random):
    return None if random.random() < 0.8 else coin(item, random)


def answers(items, rule, random, knows=0.0):
    """Each option's share. The model gives the right answer to a share of the questions, and else follows its rule."""
    chosen = [item.options.index(item.answer) if random.random() < knows else rule(item, random) for item in items]
    return np.array(
        [float(n == pick) for item, pick in zip(items, chosen, strict=True) for n in range(len(item.options))]
    )
