"""What every kind of table is read into, and what is asked of its columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from tomflow_core.errors import TomflowError

MAX_BYTES = 200_000_000
BLOCK_ROWS = 5_000

Layouts = Sequence[Sequence[str]]
T = TypeVar("T")


@dataclass(frozen=True)
class Block:
    """Successive rows that have the same columns."""

    unit: str
    """What a message calls one of them."""
    numbers: Sequence[int]
    columns: dict[str, Any]
    """By `column_name`, a sequence of values or an Arrow array."""
    typed: bool = True
    """Else every cell is text, and None where its row ends early."""


class NoColumnsError(TomflowError):
    def __init__(self, place: object, required: Layouts, found: Iterable[str] | None = None) -> None:
        """`found` is what a record has instead. Without it, the headings are missing."""
        self.place, self.found = place, None if found is None else list(found)
        wanted = ", or ".join(" and ".join(layout) for layout in required)
        if self.found is None:
            super().__init__(f"{place} has no row of headings with the columns {wanted}.")
        else:
            super().__init__(f"{place} needs {wanted}. It has: {', '.join(self.found) or 'no keys'}.")


def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", heading).strip(" \t\r\n\u200b")).casefold()


def fits(names: Iterable[str], required: Layouts) -> bool:
    present = set(names)
    return any(present.issuperset(layout) for layout in required)


def by_position(required: Layouts) -> bool:
    """The columns are named by their numbers, so the table needs no headings."""
    return all(re.fullmatch("[0-9]{1,4}", name) for layout in required for name in layout)


def distinct(place: object, names: list[str]) -> list[str]:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise TomflowError(f"{place}: the column {twice[0]} occurs twice.")
    return names


def record_names(place: object, keys: Iterable[str], required: Layouts) -> list[str]:
    if not fits(names := distinct(place, list(map(column_name, keys))), required):
        raise NoColumnsError(place, required, names)
    return names


def batches(rows: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, BLOCK_ROWS)):
        yield batch


def require_readable(path: Path) -> Path:
    if not path.is_file():
        raise TomflowError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    require_size(path, path.stat().st_size)
    return path


def require_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise TomflowError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB, unpacked.")
