"""Cells that hold a structure, as public data sets have them, and not plain text."""

import re
from typing import Any

from tomflow_core.errors import TomflowError
from tomflow_data.table_files.blocks import column_name
from tomflow_data.tabular import Row, cell_text, parsed_cell

_NUMPY = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(\s+(?=['"]))?|\barray\(|,\s*dtype=[^()]*\)""")
_QUESTION_KEYS = ("stem", "text", "question")
_TEXT_KEYS = ("text", "value", "answer", "content", "option", "choice")
_LABEL_KEYS = ("label", "labels", "key", "letter", "id")
_RIGHT_KEYS = ("correct", "is_correct")
_LABEL = re.compile(r"(?:(?:option|choice|answer)[ _]?)?\(?([a-z]|\d{1,2})[.):]?", re.IGNORECASE)


class FaultyRowError(TomflowError):
    """A fault of one row, which says nothing of the others."""

    def __init__(self, place: str, fault: str, reason: str) -> None:
        """`reason` is what such rows are counted under, and so quotes nothing of them."""
        super().__init__(f"{place}: {fault}")
        self.reason = reason


def structure(value: Any) -> Any:
    """A list or a mapping, also where a cell spells one as JSON, pandas or numpy do. Any other value stays."""
    if isinstance(value, list) and value and all(isinstance(pair, tuple) for pair in value):
        return dict(value)  # Parquet's maps come as pairs.
    if not (isinstance(value, str) and (text := value.strip()) and text[0] + text[-1] in ("[]", "{}")):
        return value
    parsed = parsed_cell(_NUMPY.sub(_as_python, text))
    return parsed if isinstance(parsed, list | dict) else value


def _as_python(found: re.Match[str]) -> str:
    """numpy wraps a list in array(...), or prints it without commas, for want of which its texts would be joined."""
    if found[1]:
        return found[1] + ("," if found[2] else "")
    return "(" if found[0] == "array(" else ")"


def inside(row: Row, path: str) -> Any:
    """The value of a column, or with dots of a key within it."""
    if path in row.values:
        return row.values[path]
    found: Any = row.values
    for key in path.split("."):
        found = _keyed(found).get(key) if isinstance(found := structure(found), dict) else None
    return found


def question_parts(value: Any) -> dict[str, Any]:
    """ARC, CommonsenseQA and others keep a `stem`, its `choices` and more in the question. Each becomes a column."""
    parts = _keyed(nested) if isinstance(nested := structure(value), dict) else {}
    if not (key := next((key for key in _QUESTION_KEYS if isinstance(parts.get(key), str)), None)):
        return {}
    return {"question" if name == key else name: part for name, part in parts.items()}


def plain_text(row: Row, name: str) -> Any:
    """A story may be a list of its sentences or turns."""
    value = row.values.get(name)
    if isinstance(lines := structure(value), list) and all(isinstance(line, str) for line in lines):
        return "\n".join(lines) if lines else value
    if isinstance(value, list | dict):
        raise TomflowError(
            f"{row.place}: the {name} is nested, and a model would be shown raw JSON. Name the key that holds its "
            f"text, as in `columns: {{{name}: {name}.KEY}}` (--column), or write it as text."
        )
    return value


def golds(row: Row) -> list[str]:
    """One answer, a list of them, SQuAD's `{text: [...]}` or TriviaQA's `{value: ..., aliases: [...]}`."""
    found = []
    for name in ("answer", "other_answers"):
        value = row.values.get(name)
        texts = _texts(nested := structure(value))
        if isinstance(value, str) and (texts is None or (isinstance(nested, list) and str not in map(type, nested))):
            texts = [cell_text(value)] if texts is None or "{" not in value else texts  # As "[1, 2]" may be meant.
        if texts is None:
            raise TomflowError(
                f"{row.place}: the {name} is nested, and raw JSON would be taken for the gold. Name the key that "
                f"holds it, as in `columns: {{{name}: {name}.KEY}}` (--column)."
            )
        found += texts
    return list(dict.fromkeys(filter(None, found)))


def _texts(value: Any, depth: int = 0) -> list[str] | None:
    if not isinstance(value, list | dict):
        return [cell_text(value)]
    if isinstance(value, dict):
        keyed = _keyed(value)
        value = [keyed[key] for key in (*_TEXT_KEYS, "aliases") if key in keyed] or None
    elif any(isinstance(part, list) for part in value):
        return None
    if value is None or depth > 2 or None in (parts := [_texts(part, depth + 1) for part in value]):
        return None
    return [text for part in parts for text in part or []]


def option_parts(value: Any) -> tuple[list[Any], list[str], list[bool]] | None:
    """The options' texts, any labels of their own, and any marks of which is right. None for an unknown form."""
    value = structure(value)
    if isinstance(value, list) and value and all(isinstance(option, dict) for option in value):
        value = {key: [_keyed(option).get(key) for option in value] for key in _keyed(value[0])}
    if isinstance(value, list):
        return value, [], []
    if not isinstance(value, dict):
        return None
    lists = {key: part for key, part in _keyed(value).items() if isinstance(part, list)}
    if not lists:
        return _of_mapping({key: part for key, part in value.items() if part is not None})
    texts, labels, right = (
        next((lists[key] for key in keys if key in lists), [])
        for keys in ((*_TEXT_KEYS, "choices"), _LABEL_KEYS, _RIGHT_KEYS)
    )
    if "choices" in lists and _are_scores(labels):  # TruthfulQA's
        labels, right = [], labels
    if not texts or {len(labels), len(right)} - {0, len(texts)} or (right and not _are_scores(right)):
        return None
    return texts, [label_of(cell_text(label)) for label in labels], list(map(bool, right))


def scored_options(value: Any) -> dict[str, list[Any]] | None:
    """BIG-bench's `target_scores` gives each option's score. This is the same in a form that names its parts."""
    if not isinstance(value := structure(value), dict):
        return None
    scores = {option: score for option, score in value.items() if score is not None}
    if len(scores) < 2 or not _are_scores(list(scores.values())):
        return None
    return {"text": list(scores), "correct": list(scores.values())}


def label_of(text: str) -> str:
    """Of "(B)", "option_b" and "b" alike."""
    return (label[1] if (label := _LABEL.fullmatch(text)) else text).casefold()


def _of_mapping(mapping: dict[Any, Any]) -> tuple[list[Any], list[str], list[bool]] | None:
    if all(_LABEL.fullmatch(str(key)) for key in mapping):
        return list(mapping.values()), [label_of(str(key)) for key in mapping], []
    return option_parts(scored) if (scored := scored_options(mapping)) else None


def _are_scores(values: list[Any]) -> bool:
    return bool(values) and all(value in (0, 1) for value in values)


def _keyed(mapping: dict[Any, Any]) -> dict[str, Any]:
    return {column_name(str(key)): value for key, value in mapping.items()}
