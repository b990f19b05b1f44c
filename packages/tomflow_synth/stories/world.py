"""Who believes what about one object, which is out of sight in a container except while someone handles it."""

from copy import copy
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from tomflow_synth.stories.chains import BIT, PEOPLE, Chain, Chains, Person, continuations, witnesses

Fact = Literal["room", "container", "state"]
FACTS: tuple[Fact, ...] = ("room", "container", "state")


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


class Moment(NamedTuple):
    """What one audience learns from an event."""

    event: Event
    shows: dict[Fact, str]
    """The container is empty while the object is being carried."""
    audience: frozenset[Person]
    """Those who appear to perceive it."""
    perceivers: frozenset[Person]
    """Those who do."""
    reached: Chains


def moment_of(
    event: Event, shows: dict[Fact, str], audience: frozenset[Person], perceivers: frozenset[Person]
) -> Moment:
    reached = witnesses(audience, perceivers)
    # Words change nothing in the world, and do not convince their speaker.
    reached = reached & ~BIT[(event.person,)] if isinstance(event, Tell) else reached | BIT[()]
    return Moment(event, shows, audience, perceivers, reached)


def belief(moments: list[Moment], chain: Chain, fact: Fact) -> str:
    bit = BIT[chain]
    return next(moment.shows[fact] for moment in reversed(moments) if moment.reached & bit and fact in moment.shows)


class World:
    """It begins with everyone in the object's room, and all of `facts` common knowledge."""

    def __init__(self, facts: dict[Fact, str], *, visible: bool) -> None:
        self.visible = visible
        """Whoever sees the object sees its state."""
        self.facts = facts
        self.rooms: list[str | None] = [facts["room"]] * PEOPLE
        self.events: list[Event] = []
        self.places: list[tuple[str | None, str]] = []
        """After each event, the room of its person and the container of the object."""
        everyone = frozenset(range(PEOPLE))
        self.moments = [moment_of(Put(0, facts["container"]), facts, everyone, everyone)]
        self.unclear: dict[Fact, Chains] = dict.fromkeys(FACTS, 0)
        """The beliefs of which `belief` is not the only fair reading, and which are never asked.

        Someone who learns that things happened out of their sight may well suppose that others saw them. `belief` draws
        no such inference, so what that person thinks of others is open until they witness something together.
        """

    def branch(self) -> Self:
        other = copy(self)
        other.rooms, other.events, other.places = self.rooms[:], self.events[:], self.places[:]
        other.moments, other.unclear = self.moments[:], self.unclear.copy()
        return other

    def present(self, room: str | None) -> list[Person]:
        return [person for person, place in enumerate(self.rooms) if place == room]

    def audience(self, event: Event) -> frozenset[Person]:
        if isinstance(event, Tell) and event.listener is not None:
            return frozenset((event.person, event.listener))
        return frozenset(self.present(self.rooms[event.person]))

    def holding(self, fact: Fact, value: str) -> Chains:
        """The chains that believe it."""
        chains = 0
        for _, shows, _, _, reached in self.moments:
            if fact in shows:
                chains = chains | reached if shows[fact] == value else chains & ~reached
        return chains

    def apply(self, event: Event) -> None:
        match event:
            case Enter():
                self.rooms[event.person] = event.room
            case Leave():
                self.rooms[event.person] = None
            case Put():
                self._handle(event, {"container": event.container})
            case Change():
                self._handle(event, {"state": event.state})
            case Carry():
                self._handle(event, {"room": event.room, "container": ""})
                self.rooms[event.person] = event.room
                self._handle(event, {"container": event.container})
            case Tell():
                self._show(event, event.claim)
        self.events.append(event)
        self.places.append((self.rooms[event.person], self.facts["container"]))

    def _handle(self, event: Event, changes: dict[Fact, str]) -> None:
        seen = self.facts | changes
        if not self.visible and "state" not in changes:
            del seen["state"]
        self._show(event, seen)
        self.facts = self.facts | changes

    def _show(self, event: Event, shows: dict[Fact, str]) -> None:
        perceivers = audience = self.audience(event)
        if isinstance(event, Twisted):
            if event.watcher is not None:
                perceivers |= {event.watcher}
            if event.distracted is not None:
                perceivers -= {event.distracted}
        moment = moment_of(event, shows, audience, perceivers)
        # A report, a departure and an arrival all point to something elsewhere. So does a surprise.
        alerted = ~BIT[(event.person,)] if isinstance(event, (Tell, Carry)) else 0
        alerted |= ~self.holding("container", self.facts["container"])
        if "state" in shows:
            alerted |= ~self.holding("state", self.facts["state"])
        opened = continuations(alerted & moment.reached & ~BIT[()])
        for fact in FACTS:
            self.unclear[fact] |= opened
        for fact, value in shows.items():
            self.unclear[fact] = self.unclear[fact] & ~moment.reached if value else self.unclear[fact] | moment.reached
        self.moments.append(moment)
