"""A user's benchmark. Whatever could be read in two ways is an error that names its row."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from string import ascii_lowercase

from tomflow_core.errors import TomflowError
from tomflow_core.records import Item
from tomflow_data import tabular
from tomflow_data.sampling import story_id
from tomflow_data.tabular import Row, cell_text, parsed_cell, read_rows, renamed, their_names

_OPTIONS = [f"option_{letter}" for letter in ascii_lowercase]
OPTION_COLUMNS = ["options", *_OPTIONS]
_COLUMNS = ["id", "context", "story", "question", "answer", *OPTION_COLUMNS, "rubric", "cluster"]
_KNOWN_TAGS = ["belief", "pair"]
"""They match true- with false-belief items, and `columns` may name them."""
EMPTY = "(empty)"
"""The value of a tag whose cell is empty."""
_NO_STORY = "-"
_REMEDIES = {
    "question": "Fill it, or remove the row if it is only a note or a total.",
    **dict.fromkeys(["context", "story"], f'Repeat it in place of a merged cell, or write "{_NO_STORY}" for none.'),
}
_LETTER = re.compile(r"(?:option[ _]?)?\(?([a-z])(?:[.):]\s*(.*))?", re.IGNORECASE | re.DOTALL)
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_LIKE_STORY = re.compile(
    r"(?:stor(?:y|ies)|context|passage|scenario|vignette|narrative|dialog(?:ue)?|conversation|text|premise|paragraph)"
    r"(?:s|_text)?"
)
_LIKE_OPTIONS = re.compile(r"(?:options?|choices?|ending)_?(?:[a-z]|\d+)?|[ab]")


def read_items(path: Path, columns: Mapping[str, str]) -> list[Item]:
    """`columns` gives the file's own name for each of tomflow's that it does not use."""
    theirs = _theirs(path, columns)
    rows = [renamed(row, theirs) for row in read_rows(path, list(theirs.values()))]
    present = dict.fromkeys(name for row in rows for name, value in row.values.items() if cell_text(value))
    tags = [name for name in present if name not in _COLUMNS]
    _require_unambiguous(path, present.keys() - tags, tags)
    _unify_spellings(rows, tags)
    items: dict[str, Item] = {}
    for number, row in enumerate(rows, start=1):
        _require_filled(row, [name for name in present if name in ("id", "context", "story", "cluster")])
        item = _item(row, str(number), tags)
        if items.setdefault(item.item_id, item) is not item:
            raise TomflowError(f'{row.place}: the id "{item.item_id}" has been used before.')
    return list(items.values())


def is_unfilled(path: Path, columns: Mapping[str, str]) -> bool:
    return tabular.is_unfilled(path, list(_theirs(path, columns).values()))


def _theirs(path: Path, columns: Mapping[str, str]) -> dict[str, str]:
    return {"question": "question", "answer": "answer"} | their_names(path, columns, [*_COLUMNS, *_KNOWN_TAGS])


def options_and_gold(row: Row) -> tuple[list[str], str]:
    cells = {name: cell_text(row.values.get(name)) for name in ("answer", *OPTION_COLUMNS)}
    options = _options(row, cells)
    return options, _gold(row, cells["answer"], options) if options else cells["answer"]


def _unify_spellings(rows: list[Row], tags: list[str]) -> None:
    """Else "Irony" and "irony." would be two parts of a breakdown, and `where` would keep only one."""
    for tag in tags:
        first: dict[object, str] = {}
        for row in rows:
            text = cell_text(row.values.get(tag))
            row.values[tag] = first.setdefault(_loosely(unicodedata.normalize("NFKC", text)), text)


def _require_unambiguous(path: Path, known: set[str], tags: list[str]) -> None:
    lettered = bool(known & set(_OPTIONS))
    if {"context", "story"} <= known or (lettered and "options" in known):
        both = "context and story" if {"context", "story"} <= known else "options and option_a, option_b"
        raise TomflowError(f"{path} has both {both}. Keep one.")
    if not {"context", "story"} & known and (alike := next(filter(_LIKE_STORY.fullmatch, tags), None)):
        raise TomflowError(
            f"{path}: the column {alike} looks like the story, and would be taken for a tag that no model sees. "
            "Name it context, in the file or with `columns`, or else give it another name."
        )
    if not lettered and "options" not in known and (alike := next(filter(_LIKE_OPTIONS.fullmatch, tags), None)):
        raise TomflowError(
            f"{path}: the column {alike} looks like an option, and would be taken for a tag. Name the options "
            "option_a, option_b, ... or options, in the file or with `columns`."
        )


def _require_filled(row: Row, columns: list[str]) -> None:
    """`columns` are those that some other row fills."""
    for name in ("question", "answer", *columns):
        if not cell_text(row.values.get(name)):
            raise TomflowError(f"{row.place}: the {name} is empty. {_REMEDIES.get(name, 'Fill it in every row.')}")


def _item(row: Row, number: str, tags: list[str]) -> Item:
    cells = {name: cell_text(row.values.get(name)) for name in (*_COLUMNS, *tags)}
    context, item_id = cells["context"] or cells["story"], cells["id"] or number
    context = "" if context == _NO_STORY else context
    options, gold = options_and_gold(row)
    if options and cells["rubric"]:
        raise TomflowError(f"{row.place} has both options and a rubric, which is for a free answer. Keep one.")
    return Item(
        item_id=item_id,
        cluster=cells["cluster"] or (story_id(context) if context else f"item {item_id}"),
        context=context,
        question=cells["question"],
        options=options,
        answer=gold,
        rubric=cells["rubric"] or None,
        tags={name: cells[name] or EMPTY for name in tags},
        metric="accuracy" if options or cells["rubric"] else "exact_match",
    )


def _options(row: Row, cells: dict[str, str]) -> list[str]:
    options = _listed(row, cells["options"]) if cells["options"] else [cells[name] for name in _OPTIONS]
    while options and not options[-1]:
        options.pop()
    if "" in options:
        raise TomflowError(f"{row.place}: option {chr(ord('A') + options.index(''))} is empty, and a later one is not.")
    if len(options) == 1 or len(options) > len(_OPTIONS):
        raise TomflowError(f"{row.place}: a question takes 2 to {len(_OPTIONS)} options, and this has {len(options)}.")
    if twice := [option for option in options if options.count(option) > 1]:
        raise TomflowError(f'{row.place}: the option "{twice[0]}" occurs twice.')
    return options


def _listed(row: Row, cell: str) -> list[str]:
    if isinstance(listed := parsed_cell(cell), list) and not any(isinstance(v, list | dict) for v in listed):
        return list(map(cell_text, listed))
    raise TomflowError(
        f'{row.place}: the options are not a list such as ["garden", "attic"]. Write one, or use the columns '
        "option_a, option_b, ..."
    )


def _gold(row: Row, answer: str, options: list[str]) -> str:
    """The answer may be an option's text or its letter."""
    named = {answer} & set(options) or {option for option in options if _loosely(option) == _loosely(answer)}
    if letter := _LETTER.fullmatch(answer):
        index = ascii_lowercase.index(letter[1].lower())
        if index < len(options) and (not letter[2] or _loosely(letter[2]) == _loosely(options[index])):
            named.add(options[index])
    if len(named) > 1:
        meanings = " or ".join(f'"{option}"' for option in sorted(named))
        raise TomflowError(f'{row.place}: the answer "{answer}" could mean {meanings}. Write it as "B) text".')
    if not named:
        hint = " A number could count from 0 or from 1: write the letter." if _NUMBER.fullmatch(answer) else ""
        raise TomflowError(f'{row.place}: the answer "{answer}" is none of the options ({", ".join(options)}).{hint}')
    return named.pop()


def _loosely(text: str) -> object:
    return Decimal(text) if _NUMBER.fullmatch(text) else " ".join(text.casefold().split()).rstrip(".")
