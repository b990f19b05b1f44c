"""A row's options, and which of them its answer names."""

import re
from decimal import Decimal
from string import ascii_lowercase

from tomflow_core.errors import TomflowError
from tomflow_data.item_forms.nesting import FaultyRowError, golds, label_of, option_parts
from tomflow_data.tabular import Row, cell_text

LETTERED = [f"option_{letter}" for letter in ascii_lowercase]
_LETTER = re.compile(r"(?:option[ _]?)?\(?([a-z])(?:[.):]\s*(.*))?", re.IGNORECASE | re.DOTALL)
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_POSITION = re.compile(r"(-?\d{1,9})(?:\.0)?")
_BAD_OPTIONS = "an option is missing, empty or repeated"
_BAD_ANSWER = "the answer is not one of the options"


def options_and_golds(row: Row, labels_from: int | None = None) -> tuple[list[str], list[str]]:
    """Only a free answer may have several golds. With `labels_from`, a whole number is an option's position."""
    options, labels, right = _options(row)
    if not options:
        return [], golds(row)
    written = cell_text(row.values.get("answer"))
    answers = [written] if written in options else golds(row)
    named = {_gold(row, answer, options, labels, labels_from) for answer in answers}
    named |= {option for option, mark in zip(options, right, strict=False) if mark}
    if len(named) > 1:
        fault = "several options are marked as right, and a choice has one. Keep one."
        raise FaultyRowError(row.place, fault, "several options are right")
    return options, list(named)


def loosely(text: str) -> object:
    return Decimal(text) if _NUMBER.fullmatch(text) else " ".join(text.casefold().split()).rstrip(".")


def _options(row: Row) -> tuple[list[str], list[str], list[bool]]:
    options, labels, right = [cell_text(row.values.get(name)) for name in LETTERED], list[str](), list[bool]()
    if cell_text(row.values.get("options")):
        parts = option_parts(row.values["options"])
        if not parts or any(isinstance(option, list | dict) for option in parts[0]):
            raise TomflowError(
                f'{row.place}: the options are not a list such as ["garden", "attic"]. Write one, or name a column '
                "for each with `columns: {option_a: ..., option_b: ...}` (--column)."
            )
        options, labels, right = list(map(cell_text, parts[0])), *parts[1:]
        if len(set(labels)) < len(labels):
            raise FaultyRowError(row.place, "two options have the same label.", _BAD_OPTIONS)
        if sorted(labels) == list(ascii_lowercase[: len(options)]) and not right:  # Each keeps its own letter.
            options, labels = [option for _, option in sorted(zip(labels, options, strict=True))], []
    while options and not options[-1]:
        options.pop()
    if fault := _fault(options):
        raise FaultyRowError(row.place, fault, _BAD_OPTIONS)
    return options, labels, right


def _fault(options: list[str]) -> str | None:
    if len(options) == 1 or len(options) > len(LETTERED):
        return f"a question takes 2 to {len(LETTERED)} options, and this has {len(options)}."
    if "" in options:
        return f"option {chr(ord('A') + options.index(''))} is empty, and a later one is not."
    twice = [option for option in options if options.count(option) > 1]
    return f'the option "{twice[0]}" occurs twice.' if twice else None


def _gold(row: Row, answer: str, options: list[str], labels: list[str], labels_from: int | None) -> str:
    """The answer may be an option's text, its letter or its label."""
    number = _POSITION.fullmatch(answer)
    if number and labels_from is not None:
        if 0 <= (index := int(number[1]) - labels_from) < len(options):
            return options[index]
        raise TomflowError(
            f"{row.place}: the answer is {answer}, but counted from {labels_from} the options end at "
            f"{len(options) - 1 + labels_from}. Correct it, or `labels_from` (--labels-from)."
        )
    named = {answer} & set(options) or {option for option in options if loosely(option) == loosely(answer)}
    named |= {option for option, label in zip(options, labels, strict=False) if label == label_of(answer)}
    if (letter := _LETTER.fullmatch(answer)) and not any(label.isalpha() for label in labels):
        index = ascii_lowercase.index(letter[1].lower()) if letter[1].isascii() else len(options)
        if index < len(options) and (not letter[2] or loosely(letter[2]) == loosely(options[index])):
            named.add(options[index])
    if len(named) == 1:
        return named.pop()
    meanings = " or ".join(f'"{option}"' for option in sorted(named))
    fault = f"could mean {meanings}" if named else f"is none of the options ({', '.join(options)})"
    if number and 0 <= int(number[1]) <= len(options):
        # It is no faulty row: with it left out, another row's number might pass for an option's text.
        raise TomflowError(
            f'{row.place}: the answer "{answer}" {fault}. A number could count from 0 or from 1: write the letter, '
            "or for a test say which with `labels_from` (--labels-from)."
        )
    raise FaultyRowError(
        row.place, f'the answer "{answer}" {fault}.' + ' Write it as "B) text".' * bool(named), _BAD_ANSWER
    )
