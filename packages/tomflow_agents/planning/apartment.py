"""Reads what is where. Every way to split a sentence into clauses is tried, and they must agree."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tomflow_agents.planning import words
from tomflow_agents.planning.problem import CONTAINERS, Apartment, Place, Unreadable
from tomflow_agents.planning.words import COUNT, NAMED, NUMBERED, OBJECT, ORDINAL, ROOM, Lexer, Token

_LEXER = Lexer(
    ("", r"(?:, )?from (?:the left|left to right)(?:,(?= (?:is|are|contains?|holds?|houses|stores|has|have)\b))?"),
    ("", "(?:lastly|however|additionally|meanwhile|oddly),|as well(?! as)"),
    ("P", f"(?:the )?{ORDINAL} (?:through|to) {NUMBERED}|{NUMBERED}"),
    ("P", f"(?:one of the|the other|the) {NAMED}s?(?: in the {ROOM})?|the other|one {NAMED}(?= is)"),
    ("F", f"{COUNT}?{NAMED}s?"),
    ("R", f"the {ROOM}"),
    ("O", f"{COUNT}?{OBJECT}"),
    ("T", "there (?:is|are)|there's|you'll find"),
    ("V", "contains?|containing|holds?|holding|houses|housing|stores|storing|has|have|features|displays|chilling"),
    ("V", "(?:filled|stocked|adorned|laden|topped|set|(?:well-)?equipped|furnished|fitted) with|home to"),
    ("I", "inside|in|on|adorns?"),
    ("E", "empty|bare"),
    ("x", "except for|with the exception of"),
    ("s", "as (?:is|are)"),
    ("+", "along with|as well as"),
    ("w", "with"),
    ("h", "(?:the latter of )?which"),
    ("i", "it"),
    ("e", "each"),
    ("r", "respectively"),
    ("&", "and"),
    (";", "while|but"),
    (",", ","),
    ("", "is|are|being|can be|also|all|both|currently|mostly|only|found|placed|situated|located|stored|set|tucked"),
    ("", "arranged|displayed|rests?|resting|sits?|lies|cooking|baking"),
)

# Two objects take no comma, which is what ends the list in "holds a plate, and a book is on the sofa".
_SOME = "O(?:&O|(?:,O)+,?&O)?"
_SEVERAL = "P(?:(?:,?[&+]|,)P)*"
_OBJECTS, _PLACES = rf"(?P<objects>{_SOME}(?:,?\+{_SOME},?)?)", f"(?P<places>{_SEVERAL})"
_PLACE, _NEW = "(?P<places>P)", "(?:IR,?T|RV)?(?P<places>F)"
_CLAUSES = [
    re.compile(clause)
    for clause in (
        "(?:IR,?T|RV)?F",
        f"{_NEW}(?:,?V|w|,hV|,Ih){_OBJECTS}(?:Ii?)?",
        f"{_NEW},w{_OBJECTS}Ii",
        f"{_NEW},h(?P<empty>E)",
        f"{_PLACES},?e?V{_OBJECTS}(?:Ii?)?(?:e|,?r)?",
        f"{_PLACE}(?:,hV)?{_OBJECTS}",
        f"T?{_OBJECTS}I(?P<places>{_SOME.replace('O', 'P')})",
        f"I{_PLACE},?T?{_OBJECTS}",
        f"{_PLACES},?(?P<empty>E)(?:,s(?P<more>{_SEVERAL}))?",
    )
]
_JOINT = re.compile(r",?[&;wx]|,|$")
_MOST_READINGS = 64

Facts = frozenset[tuple[int, int | None]]
"""The position of a place's token with that of an object's, or with None if the place is empty."""


def read_apartment(text: str) -> Apartment:
    first, *sentences = text.removesuffix(".").split(". ")
    if not re.fullmatch(f"the apartment consists of(?:,? (?:and )?(?:a )?{ROOM})+", first):
        raise Unreadable("unknown layout", f'"{first}"')
    rooms = tuple(dict.fromkeys(re.findall(ROOM, first)))
    contents: dict[Place, set[str]] = {}
    empty: set[Place] = set()
    room = ""
    for sentence in sentences:
        tokens = _share_articles(_LEXER(sentence))
        readings = _readings("".join(token.symbol for token in tokens))
        if len(readings) != 1:
            raise Unreadable("ambiguous contents" if readings else "unattached contents", f'"{sentence}"')
        for token in tokens:
            if token.symbol == "R":
                room = words.room_in(token.text)
            elif token.symbol == "F":
                _furnish(contents, token.text, room, rooms)
        emptied, filled = set(), set()
        for where, what in next(iter(readings)):
            for place in _places(tokens[where], room, contents):
                if what is None:
                    emptied.add(place)
                else:
                    filled.add(place)
                    contents[place].add(words.object_in(tokens[what].text))
        empty |= emptied - filled if any(token.symbol == "x" for token in tokens) else emptied
    # One of two tables may be bare while the other is not.
    if both := [place.name for place, held in contents.items() if held and place.is_container and place in empty]:
        raise Unreadable("contradictory contents", f"the {both[0]} is empty, and holds something")
    return Apartment(rooms, {place: frozenset(held) for place, held in contents.items()})


def _share_articles(tokens: Iterable[Token]) -> list[Token]:
    """Marks the second place in "the stove and microwave" as a known one (P), which had passed for a new one (F)."""
    shared: list[Token] = []
    listing = False
    for token in tokens:
        if listing and re.fullmatch(NAMED, token.text) and token.symbol == "F" and shared[-1].symbol != "P":
            token = Token("P", token.text)
        listing = token.symbol == "P" or (listing and token.symbol in ",&")
        shared.append(token)
    return shared


def _furnish(contents: dict[Place, set[str]], text: str, room: str, rooms: tuple[str, ...]) -> None:
    if room not in rooms or words.room_in(text) not in ("", room):
        raise Unreadable("no such place", f'"{text}" in the room "{room}"')
    kind, first = words.kind_in(text), text.split()[0]
    count = words.NUMBERS.index(first) + 1 if first in words.NUMBERS else 1
    if kind in CONTAINERS and any((place.room, place.kind) == (room, kind) for place in contents):
        raise Unreadable("ambiguous place", f'"{text}" is listed twice')
    for number in range(1, count + 1) if count > 1 and kind in CONTAINERS else [0]:
        contents.setdefault(Place(room, kind, number), set())


def _places(token: Token, room: str, contents: dict[Place, set[str]]) -> list[Place]:
    text, here = token.text, [place for place in contents if place.room == room]
    if len(ends := words.numbers_in(text)) == 2 and ends[0] < ends[1]:
        numbers = range(ends[0], ends[1] + 1)
        return [words.only(text, [place for place in here if place.number == number]) for number in numbers]
    if text == "the other":
        return [words.only(text, [place for place in here if place.kind.endswith("table")])]
    found = words.candidates(text, here)
    if found and not ends and token.symbol == "P" and re.fullmatch(f"the (?:{ROOM} )?cabinets", text):
        return found
    return [words.only(text, found)]


@lru_cache(maxsize=4096)
def _readings(symbols: str) -> frozenset[Facts]:
    before: dict[int, set[Facts]] = {0: {frozenset()}}
    joints = list(_JOINT.finditer(symbols))
    whole: set[Facts] = set()
    for joint in joints:
        readings = {
            earlier | facts
            for start, earliers in before.items()
            for clause in (_CLAUSES if earliers else ())
            if (match := clause.fullmatch(symbols, start, joint.start()))
            for facts in _facts(match)
            for earlier in earliers
        }
        if len(readings) > _MOST_READINGS:
            return frozenset(readings)
        if joint[0]:
            before[joint.end()] = readings
        else:
            whole = readings
    return frozenset(whole)


def _facts(match: re.Match[str]) -> Iterator[Facts]:
    """Nothing, if the clause does not say which place has which object."""

    def positions(group: str, symbols: str) -> list[int]:
        span = range(*match.span(group)) if group in match.re.groupindex else ()
        return [at for at in span if match.string[at] in symbols]

    places, objects = positions("places", "PF") + positions("more", "P"), positions("objects", "O")
    if positions("empty", "E"):
        yield frozenset((place, None) for place in places)
    elif "r" in match[0]:
        if len(places) == len(objects):
            yield frozenset(zip(places, objects, strict=True))
    elif len(places) < 2 or len(objects) < 2 or "e" in match[0]:
        yield frozenset((place, thing) for place in places for thing in objects)
