"""The words of the report's first screen, as they are stored beside it for the terminal."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from tomflow_core.errors import TomflowError

FORMAT = 1


@dataclass(frozen=True)
class Link:
    text: str
    address: str


@dataclass(frozen=True)
class Line:
    text: str
    links: list[Link] = field(default_factory=list)


@dataclass(frozen=True)
class Fold:
    """Lines that the page shows when their heading is opened."""

    heading: str
    lines: list[Line]
    is_printed: bool = False
    """The terminal has its lines, and not only its heading."""


@dataclass(frozen=True)
class Verdict:
    verdict: str
    qualified: str
    says: str
    reasons: list[Line]
    cautions: list[str]
    is_open: bool

    @property
    def is_decided(self) -> bool:
        return self.verdict != "inconclusive"


@dataclass(frozen=True)
class Overview:
    name: str
    done: list[str]
    headline: str
    claims: list[Verdict]
    effects: list[Line]
    """Those that hold, beyond the claims. They stand after the claims that are decided, and before the others."""
    others: list[Line]
    more: list[Fold]
    cautions: list[str]
    more_cautions: list[Fold]
    key: str
    format: int = FORMAT


def write_overview(path: Path, overview: Overview) -> None:
    path.write_bytes(TypeAdapter(Overview).dump_json(overview, indent=1) + b"\n")


def read_overview(path: Path) -> Overview:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise TomflowError(f"{path} was written by a newer tomflow. Upgrade it.")
        return TypeAdapter(Overview).validate_python(stored)
    except (ValueError, KeyError, TypeError) as error:
        raise TomflowError(f"{path} is damaged. Run `snakemake all`, which writes it again.") from error
