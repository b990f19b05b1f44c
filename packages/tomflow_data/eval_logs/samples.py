"""What tomflow takes from a log, whichever tool wrote it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tomflow_core.errors import TomflowError, suggest
from tomflow_data.table_files.blocks import column_name


@dataclass(frozen=True)
class Written:
    text: str
    cut_off: bool = False
    refused: bool = False


@dataclass(frozen=True)
class Sample:
    """One item, as it was asked once."""

    place: str
    name: str
    """The tool's id for it."""
    position: int | None
    """In the data set, from 0, if the id tells it."""
    fields: dict[str, Any]
    """The data set's own, by `column_name`."""
    content: str
    """Equal in two logs if they asked the same item."""
    prompt: str
    replies: list[Written]
    """Empty if the model wrote nothing, since it only rated options or since the call failed."""
    scores: dict[str, object]
    epoch: int = 1
    filter: str = ""
    """lm-eval logs a sample once for each way of extracting the answer."""
    filtered: list[Written] = field(default_factory=list)


@dataclass(frozen=True)
class Log:
    path: Path
    model: str
    task: str
    samples: list[Sample]

    def with_filter(self, name: str | None) -> list[Sample]:
        name = the_one(self.path, "filter", dict.fromkeys(sample.filter for sample in self.samples), name)
        return [sample for sample in self.samples if sample.filter == name]


def the_one(path: Path, what: str, found: Collection[str], chosen: str | None) -> str:
    """`what` is also the name of the flag that chooses."""
    if not found:
        raise TomflowError(f"{path} has no {what}.")
    if chosen is None and len(found) > 1:
        raise TomflowError(f"{path} has the {what}s {', '.join(found)}. Choose one with --{what}.")
    if chosen is not None and chosen not in found:
        raise TomflowError(f"{path} has no {what} {chosen}. {suggest(chosen, filter(None, found))}")
    return next(iter(found)) if chosen is None else chosen


def by_column_name(fields: dict[str, Any]) -> dict[str, Any]:
    return {column_name(name): value for name, value in fields.items()}


def texts_in(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        if isinstance(part := pending.pop(), dict | list):
            pending += reversed(part.values() if isinstance(part, dict) else part)
        elif isinstance(part, str):
            yield part
