"""The columns that are left over. No model sees a tag, so whatever it ought to see must not become one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from string import ascii_lowercase

from tomflow_core.errors import TomflowError
from tomflow_data.item_forms.columns import OPTION_COLUMNS, OPTION_STEMS
from tomflow_data.item_forms.options import LETTERED, loosely
from tomflow_data.tabular import Row, cell_text

_LIKE_STORY = re.compile(
    r"(?:stor(?:y|ies)|context|passage|scenario|vignette|narrative|dialog(?:ue)?|conversation|text|premise|paragraph)"
    r"(?:s|_text)?"
)
_MAY_BE_STORY = re.compile(r"scene|situation|background|input|article|document|ctx|description|script|story|passage")
_LIKE_OPTIONS = re.compile(r"(?:options?|choices?|endings?|candidates|alternatives|distractors?)|[ab]")
_PLACE = "[a-h]|[0-9]+|[ivx]+|one|two|three|four|five|first|second|third|fourth|fifth|last|other|extra"
_STEM = "|".join((*OPTION_STEMS, "distractor"))
_LIKE_AN_OPTION = re.compile(rf"(?:{_STEM})[_.]?\(?(?:{_PLACE})\)?(?:_text)?|(?:{_PLACE})_(?:option|choice)")
_LIKE_GOLDS = re.compile(r"answers|answer_?[0-9]|aliases|(?:alt|alternat[a-z]+|other|accept[a-z]+|second)_answers?")
_LIKE_RUBRIC = re.compile(r"rubric|scoring|marking|grading|criteri")
_POINTS = re.compile(r"[012]\s*(?:points?|pts?)?\s*[:=]\s*[^\W\d]", re.IGNORECASE)
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_SENTENCE = re.compile(r"[.!?]\W*(?:\s|$)|[\u3002\uff01\uff1f]")
_LONG = 12
"""So many words are free text. Where there is no story, a short sentence may be one too."""


def require_tags(
    path: Path, rows: Sequence[Row], known: Collection[str], tags: Sequence[str], *, nameless: bool
) -> None:
    """`known` are those of tomflow's columns that the file fills. Without headings, nothing says what a column is."""
    for name in tags:
        cells = [text for row in rows if (text := cell_text(row.values.get(name)))]
        if part := _looks_like(name, cells, known, nameless) or _options_by_answers(name, rows, known, tags):
            what, ours = part
            raise TomflowError(
                f"{path}: the column {name} looks like {what}, and would be taken for a tag that no model sees. To "
                f"use it, set `columns: {{{ours}: {name}}}` (--column {ours}={name}). If it is a tag or a note, set "
                f"`tags: [{name}]` (--tag {name})."
            )


def unify_spellings(rows: Sequence[Row], tags: Sequence[str]) -> None:
    """Else "Irony" and "irony." would be two parts of a breakdown, and `where` would keep only one."""
    for tag in tags:
        first: dict[object, str] = {}
        for row in rows:
            text = cell_text(row.values.get(tag))
            row.values[tag] = first.setdefault(loosely(unicodedata.normalize("NFKC", text)), text)


def _looks_like(name: str, cells: list[str], known: Collection[str], nameless: bool) -> tuple[str, str] | None:
    """What it may hold, and the column of tomflow's that is for that."""
    has_story, free = "context" in known or "story" in known, not any(name in known for name in OPTION_COLUMNS)
    following = next((option for option in LETTERED if option not in known), "options")
    words = [len(_WORD.findall(cell[:1000])) for cell in cells]

    def mostly(found: Sequence[object]) -> bool:
        return 2 * sum(map(bool, found)) >= len(found)

    if free and _LIKE_GOLDS.fullmatch(name):
        return "further right answers", "other_answers"
    if free and cells[0].startswith(("[", "{")) and _LIKE_OPTIONS.fullmatch(name):
        return "the options", "options"
    if _LIKE_AN_OPTION.fullmatch(name) or (_LIKE_OPTIONS.fullmatch(name) if free else f"option_{name}" == following):
        return "an option", following
    if free and "rubric" not in known:
        named = "rubric" in name or (_LIKE_RUBRIC.search(name) and max(words) > 1)
        if named or mostly([_POINTS.match(cell) for cell in cells]):
            return "a rubric", "rubric"
    if not has_story:
        sentences = [count >= 4 and _SENTENCE.search(cell) for count, cell in zip(words, cells, strict=True)]
        alike = _LIKE_STORY.fullmatch(name) or (_MAY_BE_STORY.search(name) and mostly([n >= 4 for n in words]))
        if alike or mostly(sentences):
            return "the story", "context"
    if mostly([count >= _LONG for count in words]) or max(words) >= 3 * _LONG:
        return "long free text", "rubric" if has_story and free else "context"
    return ("a part of the item", following) if nameless else None


def _options_by_answers(
    name: str, rows: Sequence[Row], known: Collection[str], tags: Sequence[str]
) -> tuple[str, str] | None:
    """Columns such as antwort1 and antwort2 are options, in any language, if each answer is a letter or a position."""
    runs = defaultdict(list)
    for tag in tags:
        runs[tag[:-1]].append(tag[-1])
    marks = runs[name[:-1]]
    if any(option in known for option in OPTION_COLUMNS) or not ({"a", "b"} <= {*marks} or {"1", "2"} <= {*marks}):
        return None
    labels = {*ascii_lowercase[: len(marks)], *map(str, range(len(marks) + 1))}
    pointing = all(cell_text(row.values.get("answer")).casefold() in labels for row in rows)
    return ("an option", "option_a") if pointing else None
