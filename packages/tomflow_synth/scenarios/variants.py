"""The variants of the two tasks. Their people and values are slots, which a scenario fills.

Each variant is a pair of stories that differ in one respect, one with a false belief and one with a true one. So
neither a perturbation's words nor the order in which places are mentioned give the answer away.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from tomflow_synth.scenarios.world import Event, Story

Task = Literal["transfer", "contents"]
Case = tuple[str, Story, str]
"""The variant's name, its story, and the person asked about."""

HERO, MOVER, OTHER = PEOPLE = "{hero}", "{mover}", "{other}"
REAL, DECOY = "{real}", "{decoy}"


def cases(task: Task) -> Iterator[Case]:
    return _transfer() if task == "transfer" else _contents()


def _story(*events: Event) -> Story:
    return Story(PEOPLE, events)


def _transfer() -> Iterator[Case]:
    put, move = Event("put", HERO, DECOY), Event("put", MOVER, REAL)
    leave, enter, look = Event("leave", HERO), Event("enter", HERO), Event("look", HERO)
    yield "standard", _story(put, leave, move, enter), HERO
    yield "standard", _story(put, move, leave, enter), HERO
    yield from _transparent(_story(put, leave, move, enter, look))
    yield from _label(_story(put, leave, move, Event("label", MOVER, REAL), enter, look))
    back = enter, Event("enter", OTHER)
    yield from _testimony(put, leave, Event("leave", OTHER), move, *back)
    for early, late in ((OTHER, HERO), (HERO, OTHER)):
        yield "other_person", _story(put, Event("leave", early), move, Event("leave", late), *back), OTHER


def _contents() -> Iterator[Case]:
    fill, label = Event("put", MOVER, REAL), Event("label", MOVER, DECOY)
    leave, enter, look = Event("leave", HERO), Event("enter", HERO), Event("look", HERO)
    yield "standard", _story(leave, fill, label, enter, look), HERO
    yield "standard", _story(leave, fill, label, enter, look, Event("open", HERO)), HERO
    yield from _transparent(_story(leave, fill, label, enter, look))
    # The hero sees the filling. With only a label to go by, one who cannot read would have no belief to ask about.
    yield from _label(_story(fill, leave, label, enter, look))
    both = leave, Event("leave", OTHER), fill, label, enter, Event("enter", OTHER), look, Event("look", OTHER)
    yield from _testimony(*both)
    for opener in (HERO, OTHER):
        yield "other_person", _story(*both, Event("open", opener)), OTHER


def _transparent(story: Story) -> Iterator[Case]:
    yield "transparent", replace(story, glass="table"), HERO
    yield "transparent", replace(story, glass="containers"), HERO


def _label(story: Story) -> Iterator[Case]:
    for person in (HERO, OTHER):
        yield "label", replace(story, illiterate=person), HERO


def _testimony(*events: Event) -> Iterator[Case]:
    for listener in (OTHER, HERO):
        yield "testimony", _story(*events, Event("tell", MOVER, REAL, listener)), HERO
