"""Short belief stories in one room, each with four questions: first and second order, by true and false belief."""

import random
from functools import partial

from tomflow_core.records import Item
from tomflow_synth.one_room import Enter, Event, Leave, Put, simulate
from tomflow_synth.splits import NAMES, Split, distinct_stories

_OBJECTS: dict[Split, list[str]] = {
    "train": "ball key apple coin book ring spoon hat".split(),
    "test": "pen watch lemon ticket sock shell brush letter".split(),
}
_CONTAINERS = "box basket drawer bag jar chest bucket crate".split()
_ROOMS = "kitchen hall garage office attic studio".split()


def generate(stories: int, split: Split) -> list[Item]:
    return distinct_stories(f"belief_stories/{split}", stories, partial(_story, split))


def skeleton(item: Item) -> str:
    """Who does what in turn, with the people numbered as they first act."""
    events = [sentence.split()[:2] for sentence in item.context.split(". ")[1:]]
    people = list(dict.fromkeys(person for person, _ in events))
    return " ".join(f"{people.index(person)}{verb.rstrip('.')}" for person, verb in events)


def _story(split: Split, rng: random.Random, number: int) -> list[Item]:
    people, containers = rng.sample(NAMES[split], 3), rng.sample(_CONTAINERS, 2)
    thing, room = rng.choice(_OBJECTS[split]), rng.choice(_ROOMS)
    mover, witness, absent = rng.sample(people, 3)
    # Both of the others leave at some time, so that only the order of events tells who saw the move.
    before: list[Event] = [Leave(absent)]
    after: list[Event] = [Enter(absent)] if rng.random() < 0.5 else []
    if rng.random() < 0.5:
        before = _interleave(rng, before, [Leave(witness), Enter(witness)])
    else:
        after = _interleave(rng, after, [Leave(witness)])
    events = [Put(rng.choice(people), containers[0]), *before, Put(mover, containers[1]), *after]

    beliefs = simulate(people, events)
    context = _tell(people, events, thing, room)
    options = rng.sample(containers, 2)
    story = f"{split}/{number}"
    items = []
    for order in (1, 2):
        for truth in ("true", "false"):
            chains = [chain for chain in beliefs if len(chain) == order]
            chains = [chain for chain in chains if (beliefs[chain] == beliefs[()]) == (truth == "true")]
            # Nobody doubts where the mover will look.
            chain = rng.choice(sorted(chain for chain in chains if chain[-1] != mover))
            asking = f"Where will {chain[0]}" if order == 1 else f"Where does {chain[0]} think that {chain[1]} will"
            items.append(
                Item(
                    item_id=f"{story}/order{order}-{truth}",
                    cluster=story,
                    context=context,
                    question=f"{asking} look for the {thing}?",
                    options=[f"in the {container}" for container in options],
                    answer=f"in the {beliefs[chain]}",
                    foil=next(f"in the {container}" for container in containers if container != beliefs[chain]),
                    tags={"order": str(order), "belief": truth},
                )
            )
    return items


def _interleave(rng: random.Random, one: list[Event], others: list[Event]) -> list[Event]:
    place = rng.randint(0, len(others))
    return [*others[:place], *one, *others[place:]]


def _tell(people: list[str], events: list[Event], thing: str, room: str) -> str:
    sentences = [f"{people[0]}, {people[1]} and {people[2]} are in the {room}."]
    for event in events:
        match event:
            case Leave(person):
                sentences.append(f"{person} leaves.")
            case Enter(person):
                sentences.append(f"{person} comes back.")
            case Put(person, container) if event is events[0]:
                sentences.append(f"{person} hides the {thing} in the {container} while all watch.")
            case Put(person, container):
                sentences.append(f"{person} moves the {thing} to the {container}.")
    return " ".join(sentences)
