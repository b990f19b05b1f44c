"""A job's output: all goes to its log, and only progress, tomflow's warnings and a failure's reason to the terminal."""

import copy
import errno
import logging
import os
import shutil
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.endings import is_machine_fault
from tomflow.runtime.notes import Note, drop_note, write_note
from tomflow_core.errors import TomflowError

_SECONDS_BETWEEN_LINES = 15
_NEARLY_FULL = 1_000_000


class Console:
    def __init__(self, label: str, key: str, log: Path) -> None:
        self._label = label
        self._key = key
        self.log = log
        self._terminal = os.dup(2)
        self._last = time.monotonic()

    def of(self, label: str, key: str) -> "Console":
        """For one of several jobs that this process runs."""
        other = copy.copy(self)
        other._label, other._key, other._last = label, key, time.monotonic()
        return other

    def say(self, message: str, *, logged: bool = False) -> None:
        for descriptor in (self._terminal,) if logged else (2, self._terminal):
            with suppress(OSError):  # The disk may be full, and the terminal gone with a killed Snakemake.
                os.write(descriptor, f"{self._label}: {message}\n".encode())

    def progress(self, done: int, total: int, note: str = "") -> None:
        """Whole lines, since several jobs share the terminal, and a cluster's is a file."""
        if done == total or time.monotonic() - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            message = f"{done}/{total} {note}".rstrip()
            self.say(message)
            self.note(message)

    def note(self, message: str, *, failed: bool = False, may_pass: bool = False) -> None:
        write_note(self._key, Note(failed=failed, message=message, log=str(self.log), may_pass=may_pass))


class _Warnings(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__(logging.WARNING)
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        self._console.say(record.getMessage(), logged=True)


@contextmanager
def logging_to(log: Path, label: str, key: str) -> Iterator[Console]:
    """Redirect this process's output for good, and end it on an error: with 2 if the user can mend it."""
    log.parent.mkdir(parents=True, exist_ok=True)
    console = Console(label, key, log)
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s")
    for package in ("tomflow_models", "tomflow_train"):
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).addHandler(_Warnings(console))
    console.note("started")
    try:
        yield console
    except Exception as error:
        expected = isinstance(error, TomflowError)
        message = explain(error) + ("" if expected else f" (see {log})")
        if full := _is_out_of_space(error):
            message = "The disk is full. Free some space, or set TOMFLOW_STORAGE, and run again: finished work is kept."
        console.say(f"ERROR: {message}")
        console.note(message, failed=True, may_pass=is_machine_fault(error) and not full)
        raise SystemExit(2 if expected else 1) from None
    drop_note(key)


def explain(error: Exception) -> str:
    """An error that tomflow did not expect also leaves its traceback in the log."""
    if isinstance(error, TomflowError):
        return str(error)
    with suppress(OSError):
        traceback.print_exception(error, file=sys.stderr)
    return f"{type(error).__name__}: {error}"


def _is_out_of_space(error: Exception) -> bool:
    """Libraries that write in Rust or C++ report this in their own words, or not at all."""
    named = any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT))
    return named or shutil.disk_usage(layout.WORK).free < _NEARLY_FULL
