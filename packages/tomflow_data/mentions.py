"""Whether and where a story names an answer."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")


@lru_cache(maxsize=2**16)
def words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def mentions(story: str, options: Sequence[str]) -> list[list[int]]:
    """For each option, the places at which the story names it, in order.

    Words that all the options begin or end with do not count, so "in the box" is found in "moves it to the box".
    """
    text = _spaced(story)
    phrases = _distinctive([words(option) for option in options])
    return [_places(f" {' '.join(phrase)} ", text) if phrase else [] for phrase in phrases]


@lru_cache(maxsize=2**10)
def _spaced(story: str) -> str:
    return f" {' '.join(words(story))} "


def _places(phrase: str, text: str) -> list[int]:
    places, place = [], text.find(phrase)
    while place >= 0:
        places.append(place)
        place = text.find(phrase, place + 1)
    return places


def _distinctive(phrases: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        while len(phrases) > 1 and min(map(len, phrases)) > 1 and len({phrase[end] for phrase in phrases}) == 1:
            phrases = [phrase[rest] for phrase in phrases]
    return phrases
