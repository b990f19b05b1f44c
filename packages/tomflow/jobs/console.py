"""A job's output: everything goes to its log, and only progress and the reason for a failure to the terminal."""

import logging
import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tomflow_core.errors import TomflowError

_SECONDS_BETWEEN_LINES = 15


class Console:
    def __init__(self, label: str, terminal: TextIO) -> None:
        self._label = label
        self._terminal = terminal
        self._last = time.monotonic()

    def say(self, message: str) -> None:
        for stream in (sys.stderr, self._terminal):
            print(f"{self._label}: {message}", file=stream, flush=True)

    def progress(self, done: int, total: int, note: str = "") -> None:
        """Whole lines, since several jobs share the terminal, and a cluster's is a file."""
        if done == total or time.monotonic() - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            self.say(f"{done}/{total} {note}".rstrip())


@contextmanager
def logging_to(log: Path, label: str) -> Iterator[Console]:
    """Redirect this process's output for good, and end it on an error: with 2 if the user can mend it."""
    log.parent.mkdir(parents=True, exist_ok=True)
    console = Console(label, os.fdopen(os.dup(2), "w"))
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s")
    logging.getLogger("tomflow_models").setLevel(logging.INFO)
    try:
        yield console
    except TomflowError as error:
        console.say(f"ERROR: {error}")
        raise SystemExit(2) from None
    except Exception as error:
        traceback.print_exc()
        console.say(f"ERROR: {type(error).__name__}: {error} (see {log})")
        raise SystemExit(1) from None
