"""The result store. A result is a folder of files, complete once it has a manifest."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_core.hashing import digest, file_digest
from tomflow_core.records import Record

FORMAT = 1
MANIFEST = "manifest.json"


class Facts(BaseModel):
    """What a job counted or found. A manifest may hold those of several types."""

    model_config = ConfigDict(extra="ignore", frozen=True, defer_build=True)


F = TypeVar("F", bound=Facts)


class Manifest(Record):
    """How a result was made."""

    format: int = FORMAT
    kind: str
    """The step that made it."""
    name: str
    fingerprint: str
    version: str
    """The step's version, or the hash of its source."""
    settings: dict[str, Any]
    inputs: dict[str, str]
    """The content hash of each result that was read, by its role."""
    outputs: dict[str, str]
    """The SHA-256 of each file."""
    facts: dict[str, Any]
    dropped: dict[str, int]
    """How many rows were left out, by reason."""
    libraries: dict[str, str]
    hardware: dict[str, str]
    commit: str | None = None
    """The study folder's git commit when the run began."""
    started: datetime
    seconds: float

    @property
    def content(self) -> str:
        """One hash of all the files."""
        return digest(self.outputs)

    def facts_as(self, kind: type[F]) -> F:
        return kind.model_validate(self.facts)


@contextmanager
def staging(directory: Path) -> Iterator[Path]:
    """A folder beside a result's, to write its files in until `commit`."""
    staged = directory.with_name(f".{directory.name}.tmp")
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir(parents=True)
    try:
        yield staged
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def hash_files(directory: Path) -> dict[str, str]:
    files = sorted(path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): file_digest(path) for path in files}


def commit(staged: Path, directory: Path, manifest: Manifest) -> None:
    """Move the files into place, then write the manifest."""
    (directory / MANIFEST).unlink(missing_ok=True)
    shutil.rmtree(directory, ignore_errors=True)
    staged.rename(directory)
    write_atomically(directory / MANIFEST, manifest.model_dump_json(indent=2) + "\n")


def read_manifest(directory: Path) -> Manifest:
    path = directory / MANIFEST
    try:
        raw = json.loads(path.read_bytes())
        if isinstance(raw, dict) and isinstance(raw.get("format"), int) and raw["format"] > FORMAT:
            raise NewerFormatError(f"{path} has format {raw['format']}; this tomflow reads {FORMAT}. Upgrade tomflow.")
        return Manifest.model_validate(raw)
    except FileNotFoundError:
        raise TomflowError(f"{path} is missing. Run the workflow again to make it.") from None
    except (ValidationError, ValueError):
        raise DamagedError(f"{path} is damaged.") from None


def read_intact(directory: Path) -> Manifest:
    """The manifest of a result whose files are all as they were written."""
    manifest = read_manifest(directory)
    for name, expected in manifest.outputs.items():
        path = directory / name
        if not path.is_file():
            raise DamagedError(f"{path} is missing.")
        if file_digest(path) != expected:
            raise DamagedError(f"{path} has changed since it was written.")
    return manifest


class DamagedError(TomflowError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"{fault} Run `tomflow verify --repair`, then the workflow again.")
        self.fault = fault


class NewerFormatError(TomflowError):
    """A later release wrote this. It is not damaged, and no repair may remove it."""
