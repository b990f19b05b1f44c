"""Chinese and Japanese have no spaces between words, so there each character counts as one."""

import re

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_THEIR_MARKS = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff20"
WORD = rf"[{UNSPACED}]|[^\s{UNSPACED}{_THEIR_MARKS}]+"
"""A pattern that polars reads too."""

_WORD, _CHARACTER = re.compile(WORD), re.compile(f"[{UNSPACED}{_THEIR_MARKS}]")


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def count_unspaced(text: str) -> int:
    return 0 if text.isascii() else len(_CHARACTER.findall(text))
