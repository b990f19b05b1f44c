"""What a vignette is to be about, drawn from tomflow's own lists."""

import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from tomflow_core.vignettes import Variant, Vignette
from tomflow_synth.splits import NAMES

VARIANTS: tuple[Variant, ...] = ("implicit", "explicit", "conflicted")
_QUESTIONS = {
    "emotion": "What does {name} feel?",
    "fear": "What is {name} most afraid of?",
    "motivation": "What drives {name}?",
    "wound": "What past experience has marked {name}?",
}


@dataclass(frozen=True)
class Brief:
    story: str
    number: int
    """Among those of its type. It decides the split and the answer's position, which are thereby balanced."""
    kind: str
    state: str
    other: str
    """What the dialogue of the conflicted variant points to."""
    distractors: list[str]
    setting: str
    relationship: str
    name: str

    def stems(self, state: str) -> list[str]:
        return list(lists()["states"][self.kind][state])

    def vignette(self, variant: Variant, text: str) -> Vignette:
        # Every eight hold each position once in each split, and the four types begin at different ones.
        position = (self.number // 2 + list(_QUESTIONS).index(self.kind)) % 4
        wrong = list(self.distractors)
        wrong.insert(self.number % 3, self.other)
        options = [self.state, *wrong]
        return Vignette(
            story=self.story,
            variant=variant,
            kind=self.kind,
            text=text,
            question=_QUESTIONS[self.kind].format(name=self.name),
            options=options[-position:] + options[:-position],
            state=self.state,
            spoken=self.other if variant == "conflicted" else None,
            names=self.stems(self.state),
            setting=self.setting,
            relationship=self.relationship,
            split=("train", "val")[self.number % 2],
        )


def draw_briefs(count: int, seed: int) -> list[Brief]:
    """The types take turns, and no state returns before all of its type have come. More begin with the same ones."""
    briefs = []
    for index in range(count):
        number, kind = index // len(_QUESTIONS), list(_QUESTIONS)[index % len(_QUESTIONS)]
        states = list(lists()["states"][kind])
        rounds, turn = divmod(number, len(states))
        state = random.Random(f"{seed}/{kind}/{rounds}").sample(states, len(states))[turn]
        chance = random.Random(f"{seed}/{index}")
        other, *distractors = chance.sample([each for each in states if each != state], 3)
        scene = map(chance.choice, (lists()["settings"], lists()["relationships"], NAMES["test"]))
        briefs.append(Brief(f"{kind}{number + 1}", number, kind, state, other, distractors, *scene))
    return briefs


@cache
def lists() -> dict[str, Any]:
    """`settings`, `relationships`, and `states`: by type and state, the beginnings of the words that name it."""
    return dict(YAML(typ="safe").load(Path(__file__).with_name("subtext_lists.yaml")))
