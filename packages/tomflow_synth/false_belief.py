"""Unexpected transfer and unexpected contents, with controls and perturbations. A scenario has 20 items."""

import random
from dataclasses import dataclass
from functools import cache, partial

from tomflow_core.records import Item
from tomflow_synth.scenarios.sentences import WORDS, phrases, tell
from tomflow_synth.scenarios.variants import DECOY, REAL, Task, cases
from tomflow_synth.scenarios.world import solve
from tomflow_synth.splits import NAMES, Split, distinct_stories


@dataclass(frozen=True)
class _Form:
    """A solved story whose slots are still open. Its answers are `REAL` or `DECOY`."""

    variant: str
    belief: str
    context: str
    question: str
    answer: str
    foil: str
    guesses: dict[str, str]


def generate(stories: int, split: Split) -> list[Item]:
    return distinct_stories(f"false_belief/{split}", stories, partial(_scenario, split))


@cache
def _forms(split: Split, task: Task) -> list[_Form]:
    forms = []
    for variant, story, asked in cases(task):
        fact, beliefs = solve(story)
        text = tell(story, split, task)
        first, last = min(REAL, DECOY, key=text.index), max(REAL, DECOY, key=text.rindex)
        forms.append(
            _Form(
                variant=variant,
                belief="true" if beliefs[asked] == fact else "false",
                context=text,
                question=phrases(split, task)["question"].format(person=asked),
                answer=beliefs[asked],
                foil=DECOY if beliefs[asked] == REAL else REAL,
                guesses={"reality": fact, "first place": first, "last place": last},
            )
        )
    return forms


def _scenario(split: Split, rng: random.Random, number: int) -> list[Item]:
    task: Task = "contents" if number % 2 else "transfer"
    words, option, scenario = WORDS[split], phrases(split, task)["option"], f"{split}/{number}"
    slots = dict(zip(("hero", "mover", "other"), rng.sample(NAMES[split], 3), strict=True))
    slots |= {slot: rng.choice(words[slot]) for slot in ("room", "thing", "container")}
    # Unsorted, one scenario could be another's reversal.
    values = sorted(rng.sample(words["container" if task == "transfer" else "contents"], 2))
    items = []
    for roles, (real, decoy) in (("original", values), ("reversed", values[::-1])):
        slots |= {"real": real, "decoy": decoy}
        texts = {REAL: option.format(value=real), DECOY: option.format(value=decoy)}
        for form in _forms(split, task):
            answer, foil = texts[form.answer], texts[form.foil]
            items.append(
                Item(
                    item_id=f"{scenario}/{form.variant}-{form.belief}-{roles}",
                    cluster=scenario,
                    context=form.context.format_map(slots),
                    question=form.question.format_map(slots),
                    options=[answer, foil] if rng.random() < 0.5 else [foil, answer],
                    answer=answer,
                    foil=foil,
                    tags={"task": task, "variant": form.variant, "belief": form.belief, "roles": roles},
                    units={"scenario": scenario},
                    details={name: [texts[guess]] for name, guess in form.guesses.items()},
                )
            )
    return items
