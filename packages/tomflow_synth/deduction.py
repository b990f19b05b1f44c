"""Deduction: five if-then rules, one fact, and the question of what follows in one step."""

import random
from dataclasses import dataclass
from functools import partial

from tomflow_core.records import Item
from tomflow_synth.splits import Split, distinct_stories

_SUBJECTS: dict[Split, list[str]] = {
    "train": "cat dog horse goat duck frog mouse bear".split(),
    "test": "fox owl pig wolf crab deer lamb seal".split(),
}
# No two are opposites or near in meaning, so that only the rules decide.
_ADJECTIVES = "red cold small soft wet loud young fast kind brave round clean rich sleepy hungry clever".split()


@dataclass(frozen=True)
class _Rule:
    conditions: list[str]
    joiner: str
    conclusion: str

    def fires(self, facts: list[str]) -> bool:
        return (all if self.joiner == "and" else any)(condition in facts for condition in self.conditions)


def generate(stories: int, split: Split) -> list[Item]:
    return distinct_stories(f"deduction/{split}", stories, partial(_story, split))


def _story(split: Split, rng: random.Random, number: int) -> list[Item]:
    subject, adjectives = rng.choice(_SUBJECTS[split]), rng.sample(_ADJECTIVES, 11)
    conclusions, conditions = adjectives[:5], adjectives[5:]
    rules = [
        _Rule(rng.sample(conditions, rng.randint(1, 2)), rng.choice(["and", "or"]), conclusion)
        for conclusion in conclusions
    ]
    facts = rng.sample(conditions, 2)
    follows = [rule.conclusion for rule in rules if rule.fires(facts)]
    if not 1 <= len(follows) <= 2:
        return []
    # The foil is as long as the answer and in the same order, so that neither length nor order gives it away.
    wrong = rng.sample([conclusion for conclusion in conclusions if conclusion not in follows], len(follows))
    answer, foil = " and ".join(follows), " and ".join(sorted(wrong, key=conclusions.index))
    sentences = [
        f"If it is {f' {rule.joiner} '.join(rule.conditions)}, then it is {rule.conclusion}." for rule in rules
    ]
    return [
        Item(
            item_id=f"{split}/{number}",
            cluster=f"{split}/{number}",
            context=f"These rules hold for the {subject}. {' '.join(sentences)} It is {' and '.join(facts)}.",
            question=f"What else is the {subject}?",
            options=rng.sample([answer, foil], 2),
            answer=answer,
            foil=foil,
            tags={"conclusions": str(len(follows))},
        )
    ]
