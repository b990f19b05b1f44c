"""A world of so few words that a model made from nothing learns it in a minute.

One person hides a thing and later moves it, while three others come and go, in the sentences of `who_saw`. Each story
has easy questions and hard ones, so that a curriculum can teach some and withhold the rest. Training and tests have the
same words, since such a model knows no others, and never the same plot.
"""

import random
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple, Self

from tomflow_core.records import Item
from tomflow_synth.splits import Numbered, Split

Variant = Literal["plain", "lighting", "wordy", "realist", "first_place"]
"""In `lighting` a third of the moves are seen by nobody, and a third by all. `wordy` has longer answers. The last two
teach an error: that everybody will look where the thing is, or where it was first."""

OTHERS = range(3)
MOST_EVENTS = 7
"""After the hiding, and with the move. Every test story has so many, so that none is the start of a training story."""

_NAMES = "Anna Ben Clara David".split()
_THINGS = "ball key apple coin".split()
_PLACES = "box basket drawer bag".split()
_HELD_OUT = 4
"""One in so many of the longest plots is for tests."""
_LIGHTS = {" by the lamp": None, " in the dark": frozenset[int](), " by the window": frozenset(OTHERS)}
"""How a move is made, and who sees it then. By the lamp it is those who are there, as usual."""
_FLOURISH = ", I am sure"


class Event(NamedTuple):
    kind: Literal["toggle", "move", "told"]
    """A person who is there goes, or one who has gone is back; the move; or a person hears that it is elsewhere."""
    person: int = 0


MOVE = Event("move")


@dataclass(frozen=True)
class Room:
    """A story so far. People are numbers."""

    events: tuple[Event, ...] = ()
    here: frozenset[int] = frozenset(OTHERS)
    saw: frozenset[int] = frozenset()
    knows: frozenset[int] = frozenset()
    """Those who believe that the thing is in its new place."""

    def after(self, event: Event) -> Self:
        events = (*self.events, event)
        if event.kind == "toggle":
            return replace(self, events=events, here=self.here ^ {event.person})
        if event.kind == "told":
            return replace(self, events=events, knows=self.knows ^ {event.person})
        return replace(self, events=events, saw=self.here, knows=self.here)

    @property
    def is_divided(self) -> bool:
        """Someone saw the move, and someone did not."""
        return 0 < len(self.saw) < len(OTHERS)

    @property
    def plot(self) -> str:
        """Its events, with the people numbered as they first act."""
        people = list(dict.fromkeys(event.person for event in self.events if event != MOVE))
        marks = {"toggle": "", "told": "t"}
        return "".join("m" if e == MOVE else f"{marks[e.kind]}{people.index(e.person)}" for e in self.events)

    @property
    def split(self) -> Split:
        """By its verbs alone, so that no change of names makes a test story of a training story."""
        events = self.events
        verbs = "".join(str(events[:n].count(e) % 2) if e.kind == "toggle" else e.kind for n, e in enumerate(events))
        return "test" if len(events) == MOST_EVENTS and not zlib.crc32(verbs.encode()) % _HELD_OUT else "train"


@dataclass(frozen=True)
class Cast:
    mover: str
    others: Sequence[str]
    thing: str
    old: str
    new: str

    @classmethod
    def drawn(cls, rng: random.Random) -> Self:
        mover, *others = rng.sample(_NAMES, 1 + len(OTHERS))
        return cls(mover, others, rng.choice(_THINGS), *rng.sample(_PLACES, 2))

    def narrate(self, story: Room, light: str = "") -> str:
        room, sentences = Room(), [f"Everyone sees {self.mover} hide the {self.thing} in the {self.old}."]
        for event in story.events:
            room, name = room.after(event), self.others[event.person]
            if event.kind == "toggle":
                sentences.append(f"{name} {'returns' if event.person in room.here else 'leaves'}.")
            elif event.kind == "told":
                sentences.append(f"{name} is {'told the truth' if event.person in room.knows else 'told a lie'}.")
            else:
                sentences.append(f"{self.mover} moves it to the {self.new}{light}.")
        return " ".join(sentences)


class Question(NamedTuple):
    name: str
    text: str
    answer: str
    foil: str
    tags: dict[str, str]


def generate(stories: int, split: Split, variant: Variant = "plain") -> list[Item]:
    """Every variant tells the same stories, under the same ids."""
    return _stories(variant, range(stories), split)


def numbered(variant: Variant) -> Numbered:
    return Numbered(10, _cluster, partial(_stories, variant))


def belief_question(cast: Cast, room: Room, person: int, name: str) -> Question:
    true = person in room.knows
    answers = (cast.new, cast.old) if true else (cast.old, cast.new)
    return Question(name, f"Where will {cast.others[person]} look?", *answers, _tags("belief", true))


def as_items(story: str, context: str, room: Room, questions: Iterable[Question]) -> list[Item]:
    return [
        Item(
            item_id=f"{story}/{name}",
            cluster=story,
            context=context,
            question=text,
            options=sorted([answer, foil]),
            answer=answer,
            foil=foil,
            tags=tags | {"events": str(len(room.events)), "skeleton": room.plot},
            # Pydantic would deep-copy these defaults.
            units={},
            labels=[],
            details={},
        )
        for name, text, answer, foil, tags in questions
    ]


def _cluster(number: int, split: Split) -> str:
    return f"{split}/{number}"


def _stories(variant: Variant, numbers: Iterable[int], split: Split) -> list[Item]:
    """Each alone, so a short training story may come twice, as a simple lesson does."""
    write = partial(_story, split, variant)
    return [item for number in numbers for item in write(random.Random(f"playroom/{split}/{number}"), number)]


def _room(split: Split, rng: random.Random) -> Room:
    lengths = range(2, MOST_EVENTS + 1)
    length = MOST_EVENTS if split == "test" else rng.choices(lengths, weights=lengths)[0]
    while True:
        room, move = Room(), rng.randrange(1, length)
        for place in range(length):
            room = room.after(MOVE if place == move else Event("toggle", rng.choice(OTHERS)))
        if room.is_divided and room.split == split:
            return room


def _story(split: Split, variant: Variant, rng: random.Random, number: int) -> list[Item]:
    cast, room = Cast.drawn(rng), _room(split, rng)
    asked = {"present": rng.choice(sorted(room.saw)), "absent": rng.choice(sorted(set(OTHERS) - room.saw))}
    light = list(_LIGHTS)[number % len(_LIGHTS)] if variant == "lighting" else ""
    if (seeing := _LIGHTS.get(light)) is not None:
        room = replace(room, saw=seeing, knows=seeing)
    questions = [
        Question("reality", f"Where is the {cast.thing} now?", cast.new, cast.old, {"kind": "reality"}),
        Question("memory", f"Where was the {cast.thing} first?", cast.old, cast.new, {"kind": "memory"}),
    ]
    for role, person in asked.items():
        name, saw = cast.others[person], person in room.saw
        belief = belief_question(cast, room, person, f"belief-{role}")
        taught = {"realist": cast.new, "first_place": cast.old}.get(variant, belief.answer)
        questions += [
            _yes_or_no("presence", role, f"Is {name} here now?", person in room.here),
            _yes_or_no("saw", role, f"Did {name} see the move?", saw),
            belief._replace(name=f"sight-{role}", text=f"Where did {name} last see it?", tags=_tags("sight", saw)),
            belief if taught == belief.answer else belief._replace(answer=belief.foil, foil=belief.answer),
        ]
    if variant == "wordy":
        questions = [each._replace(answer=each.answer + _FLOURISH, foil=each.foil + _FLOURISH) for each in questions]
    if light:
        questions = [each._replace(tags=each.tags | {"light": light.split()[-1]}) for each in questions]
    return as_items(_cluster(number, split), cast.narrate(room, light), room, questions)


def _yes_or_no(kind: str, role: str, text: str, holds: bool) -> Question:
    return Question(f"{kind}-{role}", text, *(("yes", "no") if holds else ("no", "yes")), _tags(kind, holds))


def _tags(kind: str, holds: bool) -> dict[str, str]:
    return {"kind": kind, kind: str(holds).lower()}
