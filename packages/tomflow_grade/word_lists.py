"""A text as tokens, in any script, and finding a language's phrases in it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from tomflow_core.languages import Language, Words
from tomflow_core.spacing import UNSPACED
from tomflow_grade.text import plain

_TOKEN = re.compile(
    rf"[{UNSPACED}]|(?:(?<!\S)-)?\d+(?:[.,]\d+)*|[Ee]'(?= ?\w)|[^\W\d_{UNSPACED}]+(?:'(?=\w))?|[^\s\"'«»„「」“”]|\n"
)
STOPS = frozenset(".!?。\n")
_ENGLISH_MARKERS = ("answer is", "answer:")

Tokens = tuple[str, ...]
Phrases = frozenset[Tokens]


@dataclass(frozen=True)
class Lists:
    """A language's `Words`, as tokens in lower case."""

    yes: Phrases
    no: Phrases
    markers: Phrases
    articles: Phrases
    fillers: Phrases
    denials: Phrases
    doubts: Phrases
    joiners: Phrases
    reasons: Phrases
    conclusions: Phrases
    refusals: Phrases
    to_the_judge: Phrases


def lists_of(language: Language) -> Lists:
    cues = (language.answer, language.reasoning.therefore) if language.reasoning else (language.answer,)
    return _parsed(language.words.model_dump_json(), cues)


@lru_cache(maxsize=16)
def _parsed(words: str, cues: tuple[str, ...]) -> Lists:
    given = {name: as_phrases(phrases) for name, phrases in Words.model_validate_json(words)}
    # A model often writes the cue without its colon.
    given["markers"] |= as_phrases([*cues, *(plain(cue).rstrip(":") for cue in cues[1:]), *_ENGLISH_MARKERS])
    given["fillers"] |= given["articles"]
    return Lists(**given)


def as_phrases(texts: Iterable[str]) -> Phrases:
    """An elided word, such as l', keeps its apostrophe only before another."""
    spelled = (tokens_of(f"{text}x")[:-1] if text.endswith("'") else tokens_of(text) for text in texts)
    return frozenset(filter(None, map(lowered, spelled)))


def tokens_of(text: str) -> Tokens:
    return tuple(_TOKEN.findall(plain(text)))


def lowered(tokens: Tokens) -> Tokens:
    return tuple(token.casefold() for token in tokens)


def is_word(token: str) -> bool:
    """The vowel signs of Indic scripts are marks."""
    return bool(token) and (token[-1].isdigit() or unicodedata.category(token[0])[0] in "LMN")


def only_words(tokens: Tokens) -> Tokens:
    return tuple(filter(is_word, tokens))


def words_of(text: str) -> Tokens:
    return only_words(lowered(tokens_of(text)))


def joined(tokens: Tokens) -> str:
    return " ".join(filter(None, tokens)).replace("' ", "'")


def length_at(low: Tokens, at: int, phrases: Iterable[Tokens]) -> int:
    """Of the longest of the phrases that begins there, or 0."""
    return max((len(each) for each in phrases if low[at : at + len(each)] == each), default=0)


def find(low: Tokens, phrases: Phrases) -> Iterator[tuple[int, int]]:
    firsts = {each[0] for each in phrases}
    return ((at, at + n) for at, word in enumerate(low) if word in firsts and (n := length_at(low, at, phrases)))


def holds(low: Tokens, phrases: Phrases) -> bool:
    return any(find(low, phrases))


def ends_with(low: Tokens, phrases: Phrases) -> bool:
    return any(low[-len(each) :] == each for each in phrases)


def end_of_sentence(tokens: Tokens, start: int) -> int:
    return next((at for at in range(start, len(tokens)) if tokens[at] in STOPS), len(tokens))


def clause_at(low: Tokens, at: int) -> Tokens:
    """The next run of words."""
    start = next((place for place in range(at, len(low)) if is_word(low[place])), len(low))
    return low[start : next((place for place in range(start, len(low)) if not is_word(low[place])), len(low))]
