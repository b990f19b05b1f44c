"""Who believes what about one object, which is out of sight in a container except while someone handles it."""

from copy import copy
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

Person = int
Chain = tuple[Person, ...]
"""`()` is reality, `(a,)` is what a believes, and `(a, b)` is what a believes that b believes. Nobody occurs twice."""
Fact = Literal["room", "container", "state"]


@dataclass(frozen=True)
class Enter:
    """From outdoors or from another room. It shows nothing of the object."""

    person: Person
    room: str


@dataclass(frozen=True)
class Leave:
    person: Person


@dataclass(frozen=True)
class Carry:
    """Those left behind learn the new room, but not the container."""

    person: Person
    room: str
    container: str


@dataclass(frozen=True, kw_only=True)
class Twisted:
    """Nobody else knows of either, and neither knows of the other."""

    watcher: Person | None = None
    distracted: Person | None = None


@dataclass(frozen=True)
class Put(Twisted):
    person: Person
    container: str


@dataclass(frozen=True)
class Change(Twisted):
    """The object is taken out for it, and put back."""

    person: Person
    state: str


@dataclass(frozen=True)
class Tell(Twisted):
    """Whoever hears it believes it, and believes that the speaker does."""

    person: Person
    listener: Person | None
    """None for the speaker's whole room."""
    claim: dict[Fact, str]
    lie: bool = False


Event = Enter | Leave | Carry | Put | Change | Tell


class Scene(NamedTuple):
    """What one audience learns from an event."""

    event: Event
    audience: frozenset[Person]
    """Those who appear to perceive it."""
    perceivers: frozenset[Person]
    """Those who do."""
    shows: dict[Fact, str]
    """An empty value is known to be unknown."""

    def reaches(self, chain: Chain) -> bool:
        if not chain:
            return not isinstance(self.event, Tell)
        if chain[0] not in self.perceivers:
            return False
        if len(chain) == 1:
            # Nobody is convinced by their own words.
            return not (isinstance(self.event, Tell) and self.event.person == chain[0])
        return self.audience.issuperset(chain[1:])


class World:
    """It begins with everyone in the object's room, and all of `facts` common knowledge."""

    def __init__(self, people: int, facts: dict[Fact, str], *, visible: bool) -> None:
        self.visible = visible
        """Whoever sees the object sees its state."""
        self.facts = facts
        self.rooms: list[str | None] = [facts["room"]] * people
        self.events: list[Event] = []
        everyone = frozenset(range(people))
        self.scenes = [Scene(Put(0, facts["container"]), everyone, everyone, facts)]

    def branch(self) -> Self:
        other = copy(self)
        other.rooms, other.events, other.scenes = self.rooms[:], self.events[:], self.scenes[:]
        return other

    def present(self, room: str | None) -> list[Person]:
        return [person for person, place in enumerate(self.rooms) if place == room]

    def apply(self, event: Event) -> None:
        self.events.append(event)
        match event:
            case Enter(person, room):
                self.rooms[person] = room
            case Leave(person):
                self.rooms[person] = None
            case Put(_, container):
                self._handle(event, {"container": container})
            case Change(_, state):
                self._handle(event, {"state": state})
            case Carry(person, room, container):
                self._handle(event, {"room": room, "container": ""})
                self.rooms[person] = room
                self._handle(event, {"container": container})
            case Tell(_, _, claim):
                self._show(event, claim)

    def audience(self, event: Event) -> frozenset[Person]:
        if isinstance(event, Tell) and event.listener is not None:
            return frozenset((event.person, event.listener))
        return frozenset(self.present(self.rooms[event.person]))

    def _handle(self, event: Event, changes: dict[Fact, str]) -> None:
        self.facts = self.facts | changes
        seen = self.facts.copy()
        if not self.visible and "state" not in changes:
            del seen["state"]
        self._show(event, seen)

    def _show(self, event: Event, shows: dict[Fact, str]) -> None:
        perceivers = audience = self.audience(event)
        if isinstance(event, Twisted):
            if event.watcher is not None:
                perceivers |= {event.watcher}
            if event.distracted is not None:
                perceivers -= {event.distracted}
        self.scenes.append(Scene(event, audience, perceivers, shows))


def belief(scenes: list[Scene], chain: Chain, fact: Fact) -> str:
    """Empty for the container of an object that was last seen being carried off."""
    for scene in reversed(scenes):
        if fact in scene.shows and scene.reaches(chain):
            return scene.shows[fact]
    raise AssertionError("The first scene reaches every chain.")


def is_clear(scenes: list[Scene], chain: Chain, fact: Fact) -> bool:
    """Whether `belief` is the only fair reading.

    Someone who learns that things have happened out of their sight may well suppose that others saw them. `belief`
    draws no such inference, so what that person thinks of others is open until they witness something together.
    """
    for index in range(len(scenes) - 1, 0, -1):
        scene = scenes[index]
        if fact in scene.shows and scene.reaches(chain):
            return bool(scene.shows[fact])
        for length in range(1, len(chain)):
            if scene.reaches(chain[:length]) and _hints_at_more(scenes[:index], scene, chain[:length]):
                return False
    return True


def _hints_at_more(earlier: list[Scene], scene: Scene, chain: Chain) -> bool:
    if isinstance(scene.event, Tell | Carry) and chain != (scene.event.person,):
        return True
    return any(belief(earlier, chain, fact) != belief(earlier, (), fact) for fact in scene.shows)
