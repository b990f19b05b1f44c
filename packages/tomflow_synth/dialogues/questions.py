"""FANToM's question types on one conversation. Each that names a person is asked once with access and once without."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from tomflow_synth.dialogues.utterances import listed
from tomflow_synth.dialogues.world import Statement, belief, is_settled

_ACCESS = {True: "accessible", False: "inaccessible"}


class Question(NamedTuple):
    type: str
    order: int
    access: str
    text: str
    answer: str
    wrong: list[str]
    """The first is the foil."""
    reality: str = ""
    """The answer if everyone knew everything, where that is an option."""


def ask(
    rng: random.Random,
    said: Sequence[Statement],
    teller: str,
    others: Sequence[str],
    say: Mapping[str, str],
    slots: Mapping[str, str],
) -> list[Question]:
    """Empty unless some of the `others` know and some do not. Nobody doubts the `teller`, who is not asked about.

    `slots` has the true `value`, and a `decoy` that the conversation also mentions.
    """
    value = slots["value"]
    chains: dict[tuple[int, bool], list[tuple[str, ...]]] = {(order, has): [] for order in (1, 2) for has in _ACCESS}
    for person in others:
        chains[1, belief(said, [person]) == value].append((person,))
    if not (chains[1, True] and chains[1, False]):
        return []
    for pair in permutations([teller, *others], 2):
        if pair[1] != teller and is_settled(said, *pair):
            chains[2, belief(said, pair) == value].append(pair)
    if not all(chains.values()):
        return []

    questions = [Question("fact", 0, "none", say["fact"].format_map(slots), value, [slots["decoy"]])]
    earlier = [statement for statement in said if statement.value != value]
    for (order, has), found in chains.items():
        chain = rng.choice(found)
        # The foil of one who knows is what they would think had they missed the news, so both have the same options.
        missed = belief(earlier, chain) or say["no_idea"].format(chain[-1])
        answer, foil = (value, missed) if has else (missed, value)
        text = say[f"belief{order}"].format(*chain, **slots)
        questions.append(Question("belief", order, _ACCESS[has], text, answer, [foil], value))
    aware = [person for (person,) in chains[1, True]]
    for family in ("answerability", "access"):
        for has, (answer, foil) in ((True, ("yes", "no")), (False, ("no", "yes"))):
            text = say[f"{family}_binary"].format(*rng.choice(chains[1, has]), **slots)
            questions.append(Question(f"{family}_binary", 1, _ACCESS[has], text, answer, [foil], "yes"))
        answer, *wrong = _lists(rng, teller, others, aware)
        questions.append(Question(f"{family}_list", 1, "mixed", say[f"{family}_list"].format_map(slots), answer, wrong))
    return questions


def _lists(rng: random.Random, teller: str, others: Sequence[str], aware: Sequence[str]) -> Iterator[str]:
    """The right list and two wrong ones. All hold the teller and are equally long, or that would give it away."""
    wrong = [group for group in combinations(others, len(aware)) if set(group) != set(aware)]
    return (listed(sorted([teller, *group])) for group in (aware, *rng.sample(wrong, 2)))
