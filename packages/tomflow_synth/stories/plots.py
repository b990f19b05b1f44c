"""Random events that make sense where they happen."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

from tomflow_synth.stories.chains import PEOPLE, Person
from tomflow_synth.stories.narration import PREFACE, Cast
from tomflow_synth.stories.world import Carry, Change, Enter, Event, Fact, Leave, Put, Tell, World, belief

SENTENCES = 15
MOST_EVENTS = SENTENCES - PREFACE
_TWIST = 0.3
_LIE = 0.6
_EVERYONE = range(PEOPLE)

T = TypeVar("T")


def grow(world: World, cast: Cast, rng: random.Random, length: int) -> World:
    """Add events until there are so many."""
    while len(world.events) < length:
        if event := _pick(rng, _PROPOSALS)(world, cast, rng):
            world.apply(event)
    return world


def _pick(rng: random.Random, choices: Sequence[T]) -> T:
    """Three times as fast as `rng.choice`."""
    return choices[int(rng.random() * len(choices))]


def _maybe(rng: random.Random, people: list[Person]) -> Person | None:
    return _pick(rng, people) if people and rng.random() < _TWIST else None


def _walk(world: World, cast: Cast, rng: random.Random) -> Event | None:
    person, room = _pick(rng, _EVERYONE), _pick(rng, [None, *cast.containers])
    if world.rooms[person] == room or _just_walked(world, person):
        return None
    return Leave(person) if room is None else Enter(person, room)


def _rejoin(world: World, cast: Cast, rng: random.Random) -> Event | None:
    """Without this pull people scatter, and no belief of a high order stays true."""
    room = world.facts["room"]
    away = [person for person in _EVERYONE if world.rooms[person] != room and not _just_walked(world, person)]
    return Enter(_pick(rng, away), room) if away else None


def _just_walked(world: World, person: Person) -> bool:
    return bool(world.events) and world.events[-1].person == person and isinstance(world.events[-1], Enter | Leave)


def _handler(world: World, rng: random.Random) -> Person | None:
    """Someone who is with the object, and would look in the right container."""
    person = _pick(rng, world.present(world.facts["room"]) or _EVERYONE)
    there = world.rooms[person] == world.facts["room"]
    return person if there and belief(world.moments, (person,), "container") == world.facts["container"] else None


def _twists(world: World, rng: random.Random, actor: Person) -> dict[str, Person | None]:
    present = world.present(world.rooms[actor])
    return {
        "watcher": _maybe(rng, [person for person in _EVERYONE if person not in present]),
        "distracted": _maybe(rng, [person for person in present if person != actor]),
    }


def _put(world: World, cast: Cast, rng: random.Random) -> Event | None:
    container = _pick(rng, cast.containers[world.facts["room"]])
    if container == world.facts["container"] or (person := _handler(world, rng)) is None:
        return None
    return Put(person, container, **_twists(world, rng, person))


def _change(world: World, cast: Cast, rng: random.Random) -> Event | None:
    state = _pick(rng, cast.states)
    if state == world.facts["state"] or (person := _handler(world, rng)) is None:
        return None
    return Change(person, state, **_twists(world, rng, person))


def _carry(world: World, cast: Cast, rng: random.Random) -> Event | None:
    room = _pick(rng, list(cast.containers))
    if room == world.facts["room"] or (person := _handler(world, rng)) is None:
        return None
    return Carry(person, room, _pick(rng, cast.containers[room]))


def _tell(world: World, cast: Cast, rng: random.Random) -> Event | None:
    """A witness of the latest sighting speaks. Nobody who was at it hears a lie, since they would know better."""
    fact: Fact = "state" if rng.random() < 0.4 else "container"
    seen = next(
        moment for moment in reversed(world.moments) if fact in moment.shows and not isinstance(moment.event, Tell)
    )
    if len(seen.perceivers) == PEOPLE:
        return None
    person, lie = _pick(rng, sorted(seen.perceivers)), rng.random() < _LIE
    if fact == "state":
        claim: dict[Fact, str] = {"state": _pick(rng, cast.states) if lie else world.facts["state"]}
    else:
        room = _pick(rng, list(cast.containers)) if lie else world.facts["room"]
        claim = {"room": room, "container": _pick(rng, cast.containers[room]) if lie else world.facts["container"]}
    if world.rooms[person] is not None and rng.random() < 0.6:
        event = Tell(person, None, claim, lie, **_twists(world, rng, person))
    else:
        listener = _pick(rng, [other for other in _EVERYONE if other not in seen.perceivers])
        watcher = _maybe(rng, [other for other in _EVERYONE if other not in (person, listener)])
        event = Tell(person, listener, claim, lie, watcher=watcher)
    listeners = world.audience(event) - {person}
    if all(belief(world.moments, (listener,), fact) == claim[fact] for listener in listeners):
        return None
    if lie:
        hearers = listeners if event.watcher is None else listeners | {event.watcher}
        # They would have seen it brought in.
        refuted = claim.get("room") in {world.rooms[hearer] or "" for hearer in hearers} - {world.facts["room"]}
        if refuted or hearers & (seen.audience | seen.perceivers) or claim[fact] == world.facts[fact]:
            return None
    return event


_PROPOSALS: list[Callable[[World, Cast, random.Random], Event | None]] = [
    *[_walk] * 3,
    *[_rejoin] * 3,
    *[_put] * 2,
    *[_change] * 2,
    _carry,
    *[_tell] * 4,
]
