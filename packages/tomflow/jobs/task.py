"""What a running job sees."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from tomflow.plan.graph import Job, Plan
from tomflow_core.protocols import Progress
from tomflow_core.settings import Settings

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Task:
    plan: Plan
    job: Job
    out: Path
    """The folder to write to."""
    progress: Progress
    facts: dict[str, Any] = field(default_factory=dict)
    """Filled by the job, for its manifest."""
    dropped: dict[str, int] = field(default_factory=dict)
    leftovers: list[Path] = field(default_factory=list)
    """Folders to delete once the result is stored."""

    def spec(self, kind: type[S]) -> S:
        return kind.model_validate(self.job.settings)

    def input(self, role: str) -> Path:
        return self.plan.jobs[self.job.inputs[role]].directory

    def inputs(self, role: str) -> dict[str, Path]:
        return {name: job.directory for name, job in self.plan.inputs(self.job, role).items()}

    @property
    def downloaded(self) -> Path:
        """The folder of the source's files. A job with no download gets its own, which is empty."""
        return self.plan.jobs[self.job.needs[0]].directory if self.job.needs else self.out
