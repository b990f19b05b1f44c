"""FANToM's question types on generated conversations, for an observer, a participant and over several channels."""

import random
from functools import partial

from tomflow_core.records import Item
from tomflow_synth.dialogues.questions import Question, ask
from tomflow_synth.dialogues.script import write
from tomflow_synth.dialogues.utterances import PHRASES, TOPICS, VALUES, tell
from tomflow_synth.dialogues.world import statements
from tomflow_synth.splits import NAMES, Split, distinct_stories

SETTINGS = ("observer", "participant", "channels")


def generate(stories: int, split: Split) -> list[Item]:
    return distinct_stories(f"belief_dialogues/{split}", stories, partial(_conversation, split))


def _conversation(split: Split, rng: random.Random, number: int) -> list[Item]:
    setting, say, wh = SETTINGS[number % len(SETTINGS)], PHRASES[split], rng.choice(("when", "where"))
    people, values = rng.sample(NAMES[split], 5), rng.sample(VALUES[split][wh], 2)
    topic, *asides = rng.sample(TOPICS[split], 3)
    conversation = write(rng, people, values, asides, channels=setting == "channels")
    you = people[1] if setting == "participant" else ""
    said = [statement for statement in statements(conversation) if not you or you in statement.audience]
    slots = {"topic": topic, "value": values[0], "decoy": values[1], "wh": wh, "Wh": wh.capitalize()}
    slots["besides"] = say["besides"] if you else ""
    questions = ask(rng, said, people[0], [person for person in people[1:] if person != you], say, slots)
    if not questions:
        return []
    context, name = tell(rng, conversation, split, topic, you), f"{split}/{number}"
    mentions = {
        "first place": sorted(values, key=context.index),
        "last place": sorted(values, key=context.rindex)[::-1],
    }
    items = []
    for question in questions:
        options, control = [question.answer, *question.wrong], question.type == "fact"
        rng.shuffle(options)
        items.append(
            Item(
                item_id=f"{name}/{question.type}-order{question.order}-{question.access}",
                cluster=name,
                context=context,
                question=f"{say['now_you' if you else 'now']} {question.text}",
                options=options,
                answer=question.answer,
                foil=question.wrong[0],
                tags={
                    "setting": setting,
                    "type": question.type,
                    "access": question.access,
                    "order": str(question.order),
                },
                metric="fact" if control else "accuracy",
                units={} if control else {"all": name},
                details=_guesses(question, options, mentions),
            )
        )
    return items


def _guesses(question: Question, options: list[str], mentions: dict[str, list[str]]) -> dict[str, list[str]]:
    guesses = {"reality": [question.reality]} if question.reality else {}
    if question.type in ("fact", "belief"):
        guesses |= {name: [value for value in values if value in options][:1] for name, values in mentions.items()}
    return guesses
