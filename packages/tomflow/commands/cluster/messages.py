"""What passes between the login node and the job. No file carries it, since the folders are what is in doubt."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from tomflow.runtime.loading import EngineSpec
from tomflow_core.records import Record

Level = Literal["ok", "WARNING", "PROBLEM"]
MODEL_CACHE = "Model cache"
SETUP_STATUS = "TOMFLOW_SETUP_STATUS"
_MARK = "tomflow found: "


class Order(Record):
    """What the job is to look at."""

    name: str
    """The job's, and that of the file which the login node has left in each of the `folders`."""
    host: str
    gpus: int
    setup: Path | None
    folders: dict[str, Path]
    """By subject, those that both hosts write to."""
    inputs: list[Path]
    """The folders of models, which jobs only read."""
    lock: Path | None
    """The login node holds it."""
    engine: EngineSpec
    needs_torch: bool
    """Some job computes with tomflow's own torch, and not with vLLM's."""

    @property
    def uses_vllm(self) -> bool:
        return self.engine.inference.engine == "vllm"


class Finding(Record):
    subject: str
    level: Level
    text: str

    def send(self) -> None:
        """To the job's log, where a library may have left a line open."""
        print(f"\n{_MARK}{self.model_dump_json()}", flush=True)


def findings_in(log: str) -> list[Finding]:
    found = []
    for line in log.split("\n"):
        with suppress(ValidationError):  # It is something else, or is not yet whole.
            found.append(Finding.model_validate_json(line.partition(_MARK)[2]))
    return found
