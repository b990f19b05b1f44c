"""Finding a cell of a training row that the model ought to see, and would not."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from tomflow_data.item_forms.columns import OPTION_STEMS
from tomflow_data.tabular import cell_text, parsed_cell

_LIKE_STORY = re.compile(
    r"(?:stor(?:y|ies)|context|passage|scenario|scene|vignette|narrative|dialog(?:ue)?|conversation|premise|paragraph"
    r"|article|background|history|instruction|system(?:_prompt)?)(?:s|_text)?"
)
_LIKE_OPTIONS = re.compile(
    r"(?:options?|choices?|endings?|distractors?|candidates?|alternatives?)_?(?:[a-z]|\d+)?"
    rf"|(?:{'|'.join(OPTION_STEMS)})_?[a-c\d]|answer_?[de]|[ab]"
)
_COMMENTARY = re.compile(
    r"(?:^|_)(?:id|url|licen[cs]e|citation|title|note|comment|explanation|rationale|reasoning|feedback|rubric)s?$"
)
"""These are about an example, and no part of it."""
_MANY_WORDS = 6
# Chinese and Japanese have no spaces, so each character is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+")
_TEXT_KEYS = ("content", "value", "text")
_END_MARKUP = 20
"""The most characters that a template puts after a reply."""


class Unread(NamedTuple):
    column: str
    holds: Literal["options", "text"]


def first_unread(cells: Mapping[str, object], prompt: str, replies: Sequence[str], *, worded: bool) -> Unread | None:
    """The first of these unused cells that matters. One that the example repeats does not.

    Only a prompt that is `worded` by the user can list the options. A story merely mentions them.
    """
    for name, cell in cells.items():
        if _COMMENTARY.search(name) or not (texts := list(_texts(cell))):
            continue
        if _LIKE_OPTIONS.fullmatch(name):
            if not worded or _lacking(texts, prompt):
                return Unread(name, "options")
            continue
        fewest = 1 if name in ("input", "inputs") else 2 if _LIKE_STORY.fullmatch(name) else None
        telling = [text for text in texts if (len(_WORD.findall(text)) >= fewest if fewest else _is_prose(text))]
        if telling and _lacking(telling, " ".join([prompt, *replies])) and not _spells_out(texts, prompt, replies[0]):
            return Unread(name, "text")
    return None


def _lacking(texts: Iterable[str], within: str) -> bool:
    whole = _squeezed(within)
    return any(_squeezed(text) not in whole for text in texts)


def _spells_out(texts: list[str], prompt: str, reply: str) -> bool:
    """Many sets have a column with the whole example in some template. It ends with the reply, and a story does not."""
    whole = " ".join(texts)
    return not _lacking(prompt.splitlines(), whole) and not _lacking([reply], whole[-len(reply) - _END_MARKUP :])


def _texts(cell: object) -> Iterator[str]:
    """Of a list or an object, those inside it. Of a message, its content."""
    waiting = [parsed_cell(cell) or cell if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")) else cell]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            waiting += [value[key] for key in _TEXT_KEYS if key in value] or value.values()
        elif isinstance(value, list):
            waiting += reversed(value)
        elif text := cell_text(value):
            yield text


def _is_prose(text: str) -> bool:
    count = len(_WORD.findall(text))
    return count >= _MANY_WORDS or (count >= _MANY_WORDS / 2 and text.endswith((".", "?", "!", "。")))


def _squeezed(text: str) -> str:
    return " ".join(text.casefold().split())
