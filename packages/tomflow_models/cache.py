"""The call cache: no request is computed twice, and a killed job resumes."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from tomflow_core.protocols import Engine, Progress
from tomflow_core.records import Reply, Request

_SUFFIX = ".v1.jsonl"


class CachedEngine:
    """Wraps an engine. Each writer appends to a file of its own in `folder`, so jobs need no locks.

    `known` are replies from finished results, which stand in for the folder in a fresh clone.
    """

    def __init__(
        self, engine: Engine, folder: Path, known: Iterable[Reply] = (), progress: Progress | None = None
    ) -> None:
        self.engine = engine
        self._file = folder / f"{uuid.uuid4().hex}{_SUFFIX}"
        self._progress = progress
        self._stored = {reply.key: reply for reply in (*_read_folder(folder), *known)}
        self.served: list[Reply] = []
        self.computed = 0

    @property
    def tokens(self) -> int:
        """What a service has counted for all the stored replies."""
        return sum(reply.tokens for reply in self._stored.values())

    def key(self, request: Request) -> str:
        return self.engine.key(request)

    def answer(self, requests: Sequence[Request]) -> Iterator[Reply]:
        """Replies come in the order of the requests."""
        keys = [self.key(request) for request in requests]
        misses = {key: request for key, request in zip(keys, requests, strict=True) if key not in self._stored}
        if misses:
            self._compute(list(misses.values()))
        for key, request in zip(keys, requests, strict=True):
            reply = self._stored[key].model_copy(update={"request_id": request.request_id})
            self.served.append(reply)
            yield reply

    def close(self) -> None:
        self.engine.close()

    def _compute(self, requests: list[Request]) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("a", encoding="utf-8", buffering=1) as file:
            for done, reply in enumerate(self.engine.answer(requests), start=1):
                file.write(reply.model_dump_json() + "\n")
                self._stored[reply.key] = reply
                self.computed += 1
                if self._progress:
                    self._progress(done, len(requests))


def _read_folder(folder: Path) -> Iterator[Reply]:
    for path in sorted(folder.glob(f"*{_SUFFIX}")):
        with path.open("rb") as file:
            for line in file:
                with suppress(ValidationError):  # A killed writer leaves half a line.
                    yield Reply.model_validate_json(line)
