"""What each job last said of itself, for `tomflow status`."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from tomflow.runtime import layout
from tomflow_core.files import write_atomically
from tomflow_core.records import Record

CHECKS = ("writers", "preflight", "publish")
"""The steps that make no result, and can stop a run."""


class Note(Record):
    format: int = 1
    failed: bool
    message: str
    log: str


def write_note(key: str, note: Note) -> None:
    with suppress(OSError):  # A full disk may be the very failure.
        write_atomically(_path(key), note.model_dump_json())


def read_note(key: str) -> Note | None:
    with suppress(OSError, ValidationError):
        return Note.model_validate_json(_path(key).read_bytes())
    return None


def drop_note(key: str) -> None:
    _path(key).unlink(missing_ok=True)


def _path(key: str) -> Path:
    return layout.NOTES / key
