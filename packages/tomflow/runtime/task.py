"""What a running job sees."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from tomflow.runtime.graph import Graph, Job
from tomflow_core.protocols import Progress
from tomflow_core.settings import Settings
from tomflow_core.store import Facts
from tomflow_core.tables import read_table

if TYPE_CHECKING:
    from tomflow_models.resident import Resident

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Task:
    """It has no way to the study's settings, so none can change its result and not its fingerprint."""

    job: Job
    graph: Graph
    """Only the jobs that it descends from."""
    out: Path
    """The folder to write to."""
    progress: Progress
    earlier: Path
    """The folder of its results under other settings or, for a shard, of those that it is a part of."""
    resident: "Resident | None" = None
    """The model that is loaded for its group, if it is in one."""
    facts: dict[str, Any] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)
    leftovers: list[Path] = field(default_factory=list)
    """Folders to delete once the result is stored."""

    def spec(self, kind: type[S]) -> S:
        return self.job.spec(kind)

    def note(self, facts: Facts) -> None:
        """For its manifest."""
        self.facts.update(facts.model_dump(exclude_unset=True, exclude_none=True))

    def sources(self, role: str) -> dict[str, Job]:
        """By name, the jobs whose results it reads in one role."""
        return self.graph.inputs(self.job, role)

    def input(self, role: str) -> Path:
        return self.graph.input(self.job, role).directory

    def inputs(self, role: str) -> dict[str, Path]:
        return {name: job.directory for name, job in self.sources(role).items()}

    def tables(self, role: str, name: str) -> dict[str, pl.DataFrame]:
        """One table of each of those results."""
        return {key: read_table(folder / f"{name}.parquet") for key, folder in self.inputs(role).items()}

    @property
    def downloaded(self) -> Path:
        """The folder of the source's files. A job with no download gets its own, which is empty."""
        return self.graph.jobs[self.job.needs[0]].directory if self.job.needs else self.out
