"""What each job last said of itself, for `tomflow status` and for the decision to submit it again."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from tomflow.runtime import layout
from tomflow_core.files import write_atomically
from tomflow_core.records import Record

CHECKS = ("writers", "preflight", "publish")
"""The steps that make no result, and can stop a run."""
OF_GROUP = ".served"
"""After the name of a group of jobs that share a loaded model, in its key."""


class Note(Record):
    format: int = 1
    failed: bool
    message: str
    log: str
    may_pass: bool = False
    """The failure was the machine's, and not the job's."""
    slurm_id: str | None = None


def write_note(key: str, note: Note) -> None:
    signed = note.model_copy(update={"slurm_id": os.environ.get("SLURM_JOB_ID")})
    try:
        write_atomically(_path(key), signed.model_dump_json())
    except OSError:  # A full disk may be the very failure.
        if note.failed:
            with suppress(OSError):  # The note before it would say that the job was killed.
                drop_note(key)


def read_note(key: str) -> Note | None:
    with suppress(OSError, ValidationError):
        return Note.model_validate_json(_path(key).read_bytes())
    return None


def notes_of(slurm_id: str) -> dict[str, Note]:
    """By key, what one submitted job has left."""
    notes = {path.name: read_note(path.name) for path in layout.NOTES.glob("[!.]*")}
    return {key: note for key, note in notes.items() if note and note.slurm_id == slurm_id}


def checks_and_groups() -> list[str]:
    """The keys of what makes no result of its own, and can stop a run."""
    return [*CHECKS, *sorted(path.name for path in layout.NOTES.glob(f"[!.]*{OF_GROUP}"))]


def drop_note(key: str) -> None:
    _path(key).unlink(missing_ok=True)


def _path(key: str) -> Path:
    return layout.NOTES / key
