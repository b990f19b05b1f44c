"""The words of each split. The two share no name, object, place, state, sentence or question."""

import random
from dataclasses import dataclass

from tomflow_synth.splits import NAMES, Split
from tomflow_synth.stories.chains import PEOPLE, Chain
from tomflow_synth.stories.world import Carry, Change, Enter, Event, Fact, Leave, Put, Tell, Twisted, World

PREFACE = 3
"""The sentences before the first event: two of conventions, and the opening."""


@dataclass(frozen=True)
class Trait:
    """A kind of state that every object of a split can have."""

    visible: bool
    states: list[str]
    begin: str
    change: str
    claim: str
    asked: tuple[str, str]
    """What comes before and after the believers in a question."""
    reality: str
    memory: str


@dataclass(frozen=True)
class Lexicon:
    things: list[str]
    rooms: list[str]
    containers: list[str]
    traits: list[Trait]
    phrases: dict[str, str]

    @property
    def nouns(self) -> list[str]:
        return [*self.things, *self.rooms, *self.containers, *(s for trait in self.traits for s in trait.states)]


_TRAIN = Lexicon(
    things="clock radio timer pager tablet beeper metronome robot".split(),
    rooms="kitchen hall garage office bedroom studio lounge pantry".split(),
    containers="box basket drawer bag chest suitcase backpack cupboard carton safe".split(),
    traits=[
        Trait(
            visible=True,
            states="red blue green yellow purple orange".split(),
            begin="paint the {thing} {state}, as is obvious at a glance,",
            change="repaints it {state}",
            claim="the {thing} is painted {state}",
            asked=("What colour", "the {thing} is"),
            reality="What colour is the {thing} in the end?",
            memory="What colour was the {thing} painted to begin with?",
        ),
        Trait(
            visible=False,
            states="six seven eight nine ten eleven".split(),
            begin="set the {thing} to ring at {state}, which leaves no visible sign,",
            change="resets it to ring at {state}",
            claim="the {thing} is set to ring at {state}",
            asked=("At what hour", "the {thing} will ring"),
            reality="At what hour will the {thing} ring in the end?",
            memory="At what hour was the {thing} set to ring to begin with?",
        ),
    ],
    phrases={
        "conventions": "Containers are opaque, and as a rule a person witnesses everything in the room and nothing "
        "beyond it. It is common knowledge that each person trusts their most recent sighting or report, and takes "
        "every speaker to be honest.",
        "opening": "{people} gather in the {room} and together see {person} {begin} and stow it in the {container}.",
        "enter": "{person} goes to the {room}",
        "leave": "{person} goes outdoors",
        "put": "{person} openly transfers the {thing} to the {container}, still in the {room}",
        "carry": "{person} announces a trip to the {room}, openly brings the {thing} along, and on arrival stows it "
        "in the {container}",
        "change": "{person} openly lifts the {thing} from the {container} in the {room}, {change} and returns it",
        "place": "the {thing} is inside the {container} in the {room}",
        "tell one": "{person} phones {listener} in private and {says} {claim}",
        "tell all": "{person} addresses the whole {room} and {says} {claim}",
        "truth": "says that",
        "lie": "dishonestly says that",
        "watcher": "; {watcher} spies on the whole scene by a hidden camera, undetected",
        "eavesdropper": "; {watcher} listens in on the call, undetected",
        "distracted": "; {distracted} seems attentive to all, but is distracted and takes none of it in",
        "believer": "does {person} believe",
        "believed": "{person} believes",
        "ask place": "Inside what {fact}",
        "is placed": "the {thing} is",
        "reality": "Inside what {fact} is the {thing} in the end?",
        "memory": "Inside what {fact} was the {thing} to begin with?",
    },
)
_TEST = Lexicon(
    things="flask thermos canteen teapot kettle tankard urn pitcher".split(),
    rooms="attic cellar library workshop nursery laundry gym parlour".split(),
    containers="crate trunk cabinet locker hamper barrel wardrobe sack dresser bin".split(),
    traits=[
        Trait(
            visible=True,
            states="star moon heart fish crown flower".split(),
            begin="give the {thing} a {state} sticker, too big to overlook,",
            change="swaps its sticker for a {state} one",
            claim="the {thing} has a {state} sticker",
            asked=("Which sticker", "the {thing} has"),
            reality="Which sticker does the {thing} really have now?",
            memory="Which sticker was the {thing} given first?",
        ),
        Trait(
            visible=False,
            states="tea coffee cocoa milk juice water".split(),
            begin="fill the {thing} with {state}, which does not show from outside,",
            change="replaces its drink with {state}",
            claim="the {thing} holds {state}",
            asked=("Which drink", "the {thing} holds"),
            reality="Which drink does the {thing} really hold now?",
            memory="Which drink did the {thing} hold first?",
        ),
    ],
    phrases={
        "conventions": "Unless noted, people see and hear just what happens in their own room, and cannot see into "
        "containers. As they all know, everyone goes by what they last saw or were told, and nobody suspects a lie.",
        "opening": "{people} are in the {room}, where all watch {person} {begin} and put it in the {container}.",
        "enter": "{person} walks into the {room}",
        "leave": "{person} leaves the house",
        "put": "In the {room}, {person} takes out the {thing} and moves it to the {container}",
        "carry": "Saying aloud where it is going, {person} carries the {thing} in plain view to the {room}, and there "
        "puts it in the {container}",
        "change": "In the {room}, {person} takes out the {thing}, {change} and puts it back in the {container}",
        "place": "the {thing} is in the {room}, in the {container}",
        "tell one": "In a private message, {person} {says} {listener} that {claim}",
        "tell all": "{person} {says} everyone in the {room} that {claim}",
        "truth": "tells",
        "lie": "lies, telling",
        "watcher": "; unknown to anyone, {watcher} sees and hears it all through a peephole",
        "eavesdropper": "; unknown to anyone, {watcher} reads the message too",
        "distracted": "; {distracted} is daydreaming and misses this, which nobody realises",
        "believer": "does {person} think",
        "believed": "{person} thinks",
        "ask place": "Which {fact}",
        "is placed": "the {thing} is in",
        "reality": "Which {fact} is the {thing} really in now?",
        "memory": "Which {fact} was the {thing} in first?",
    },
)
LEXICONS: dict[Split, Lexicon] = {"train": _TRAIN, "test": _TEST}


@dataclass(frozen=True)
class Cast:
    """What one story is made of."""

    names: list[str]
    thing: str
    containers: dict[str, list[str]]
    """By room. The story begins with the first of the first."""
    trait: Trait
    states: list[str]
    phrases: dict[str, str]

    def world(self) -> World:
        room, containers = next(iter(self.containers.items()))
        facts: dict[Fact, str] = {"room": room, "container": containers[0], "state": self.states[0]}
        return World(facts, visible=self.trait.visible)


def draw_cast(split: Split, rng: random.Random) -> Cast:
    words = LEXICONS[split]
    rooms, containers, trait = rng.sample(words.rooms, 3), rng.sample(words.containers, 7), rng.choice(words.traits)
    return Cast(
        names=rng.sample(NAMES[split], PEOPLE),
        thing=rng.choice(words.things),
        containers=dict(zip(rooms, (containers[:3], containers[3:5], containers[5:]), strict=True)),
        trait=trait,
        states=rng.sample(trait.states, 3),
        phrases=words.phrases,
    )


def narrate(cast: Cast, world: World) -> str:
    people, first = sorted(cast.names), world.moments[0].shows
    opening = cast.phrases["opening"].format(
        people=f"{', '.join(people[:-1])} and {people[-1]}",
        person=cast.names[0],
        begin=cast.trait.begin.format(thing=cast.thing, state=first["state"]),
        room=first["room"],
        container=first["container"],
    )
    events = zip(world.events, world.places, strict=True)
    sentences = [f"{_action(cast, event, *place)}{_twists(cast, event)}." for event, place in events]
    return " ".join([cast.phrases["conventions"], opening, *sentences])


def belief_question(cast: Cast, chain: Chain, fact: Fact) -> str:
    phrases = cast.phrases
    before, after = cast.trait.asked if fact == "state" else (phrases["ask place"], phrases["is placed"])
    believers = [phrases["believed" if n else "believer"].format(person=cast.names[p]) for n, p in enumerate(chain)]
    return f"{before} {' that '.join([*believers, after])}?".format(thing=cast.thing, fact=fact)


def plain_question(cast: Cast, kind: str, fact: Fact) -> str:
    of_state = cast.trait.reality if kind == "reality" else cast.trait.memory
    return (of_state if fact == "state" else cast.phrases[kind]).format(thing=cast.thing, fact=fact)


def _action(cast: Cast, event: Event, room: str | None, container: str) -> str:
    phrases = cast.phrases
    slots = {"person": cast.names[event.person], "thing": cast.thing, "room": room, "container": container}
    match event:
        case Enter():
            phrase = "enter"
        case Leave():
            phrase = "leave"
        case Put():
            phrase = "put"
        case Carry():
            phrase = "carry"
        case Change(_, state):
            phrase, slots["change"] = "change", cast.trait.change.format(state=state)
        case Tell(_, listener, claim, lie):
            phrase = "tell all" if listener is None else "tell one"
            slots["listener"] = None if listener is None else cast.names[listener]
            slots["says"] = phrases["lie" if lie else "truth"]
            claimed = cast.trait.claim if "state" in claim else phrases["place"]
            slots["claim"] = claimed.format(thing=cast.thing, **{str(fact): value for fact, value in claim.items()})
    return phrases[phrase].format_map(slots)


def _twists(cast: Cast, event: Event) -> str:
    text = ""
    if isinstance(event, Twisted):
        if event.distracted is not None:
            text += cast.phrases["distracted"].format(distracted=cast.names[event.distracted])
        if event.watcher is not None:
            private = isinstance(event, Tell) and event.listener is not None
            text += cast.phrases["eavesdropper" if private else "watcher"].format(watcher=cast.names[event.watcher])
    return text
