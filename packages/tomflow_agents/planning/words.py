"""Words for rooms, places and objects, and a lexer that leaves no word unaccounted for."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tomflow_agents.planning.problem import Place, Unreadable

ORDINALS = "first second third fourth fifth sixth seventh eighth".split()
NUMBERS = "one two three four five six seven eight".split()
_OBJECTS = {
    "apple": "apples?",
    "bag of chips": "(?:bags? of )?chips",
    "book": "books?",
    "condiment bottle": "condiment bottles?",
    "cupcake": "cupcakes?",
    "dish bowl": "dish ?bowls?",
    "plate": "plates?",
    "remote control": "remote controls?",
    "salmon": "(?:pieces? of )?salmons?",
    "water glass": "water glass(?:es)?",
    "wine glass": "wine glass(?:es)?",
    "bottle of wine": "(?:bottles? of )?wine",  # After the wine glass, with which it begins.
}

COUNT = f"(?:(?:an?|another|{'|'.join(NUMBERS)}) (?:single |lone )?)"
OBJECT = f"(?:{'|'.join(_OBJECTS.values())})"
ROOM = "(?:bathroom|bedroom|kitchen|living room)"
KIND = "(?:cabinet|dishwasher|fridge|refrigerator|microwave|stove|coffee table|table|desk|sofa)"
ORDINAL = f"(?:{'|'.join(ORDINALS)}|1st|2nd|3rd|[4-8]th)"
NUMBERED = f"(?:the )?{ORDINAL}(?: (?:{ROOM} )?cabinets?| one)?"
NAMED = f"(?:{ROOM} )?{KIND}"


class Token(NamedTuple):
    symbol: str
    """One character, so that a grammar can be a regular expression over symbols."""
    text: str


class Lexer:
    """The first rule that matches whole words wins. A rule with no symbol is for words that change no meaning."""

    def __init__(self, *rules: tuple[str, str]) -> None:
        self._symbols = [symbol for symbol, _ in rules]
        self._pattern = re.compile("|".join(rf"({words})(?:\b|(?<=[,.])) ?" for _, words in rules))

    def __call__(self, text: str) -> Iterator[Token]:
        at = 0
        while at < len(text):
            if not (match := self._pattern.match(text, at)) or not match.lastindex:
                raise Unreadable("unknown word", f'"{text[at : at + 40]}"')
            if symbol := self._symbols[match.lastindex - 1]:
                yield Token(symbol, match[match.lastindex])
            at = match.end()


def plain(text: str) -> str:
    return " ".join(text.lower().split())


def object_in(text: str) -> str:
    return next(name for name, words in _OBJECTS.items() if re.search(words, text))


def room_in(text: str) -> str:
    return match[0] if (match := re.search(ROOM, text)) else ""


def kind_in(text: str) -> str:
    return match[0].replace("refrigerator", "fridge") if (match := re.search(KIND, text)) else ""


def numbers_in(text: str) -> list[int]:
    return [ORDINALS.index(word) + 1 if word in ORDINALS else int(word[0]) for word in re.findall(ORDINAL, text)]


def candidates(text: str, places: Iterable[Place]) -> list[Place]:
    """The places that fit all that a phrase says."""
    numbers, kind, room = numbers_in(text), kind_in(text) or "cabinet", room_in(text)
    return [
        place
        for place in places
        if place.kind == kind and room in ("", place.room) and (not numbers or place.number in numbers)
    ]


def only(text: str, places: list[Place]) -> Place:
    if len(places) != 1:
        raise Unreadable("ambiguous place" if places else "no such place", f'"{text}"')
    return places[0]
