"""Jobs and their fingerprints."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import Field

from tomflow import layout
from tomflow.bundle import PACKAGES
from tomflow.privacy import private_file_of
from tomflow.site import Site
from tomflow.study import Study
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Record
from tomflow_core.settings import Settings
from tomflow_core.store import MANIFEST

STAGE_OF = {
    "download": None,
    "model": "data",
    "vignettes": "data",
    "items": "data",
    "retelling": "data",
    "requests": "data",
    "examples": "data",
    "sample": "data",
    "ratings": "data",
    "people": "data",
    "overlap": "data",
    "lexicon": "data",
    "cues": "data",
    "sft": "train",
    "dpo": "train",
    "grpo": "train",
    "states": "probe",
    "probes": "probe",
    "shifts": "probe",
    "directions": "probe",
    "sweep": "probe",
    "coherence": "probe",
    "strength": "probe",
    "scenes": "probe",
    "phrases": "probe",
    "clusters": "probe",
    "search": "infer",
    "shard": None,
    "replies": "infer",
    "judgments": "grade",
    "readings": "grade",
    "verdicts": "grade",
    "agreement": "grade",
    "estimates": "stats",
    "browser": "report",
    "page": "report",
}
"""The stage of each kind of job. Downloads and shards have none: they stay out of results/, which DVC shares."""
_ONLY_NUMBERS = ("overlap", "sft", "dpo", "grpo", "agreement", "estimates", "page")
"""These quote nothing of a private input. Any other result of one is private too."""
_PRIVATE_BY_PLACE = ("examples", "sample")
"""These need no setting to be private if their file lies under private/."""
_SCRATCH = {"download": layout.DOWNLOADS, "shard": layout.SHARDS}


class Job(Record):
    kind: str
    """The rule that runs it."""
    name: str
    version: str
    settings: dict[str, Any]
    """All that the job may know of the study. Nothing can therefore change its result and not its fingerprint."""
    inputs: dict[str, str]
    """The results that it reads, as job ids by role. Several in one role are `role/name`."""
    needs: list[str]
    """Downloads and shards. They are no part of its fingerprint, and a finished job no longer needs them."""
    fingerprint: str
    private: bool = False

    @property
    def hosted(self) -> bool:
        """It calls a service, and so runs on the submitting host."""
        return bool(self.settings.get("api"))

    @property
    def embeds(self) -> bool:
        return self.settings.get("graders") == ["similarity"]

    @property
    def entails(self) -> bool:
        return self.settings.get("graders") == ["entailment"]

    @property
    def uses_vllm(self) -> bool:
        return self.settings.get("inference", {}).get("engine") == "vllm" and not (self.embeds or self.entails)

    @property
    def id(self) -> str:
        return f"{self.name}.{self.kind}"

    @property
    def key(self) -> str:
        return f"{self.id}.{self.fingerprint}"

    @property
    def stage(self) -> str | None:
        """A search needs trained checkpoints, and so the requests for its items come late too."""
        late = self.kind == "requests" and self.inputs["items"].endswith(".search")
        return "infer" if late else STAGE_OF[self.kind]

    @property
    def directory(self) -> Path:
        root = layout.PRIVATE if self.private else layout.RESULTS
        return (root / self.stage if self.stage else _SCRATCH[self.kind]) / self.id / self.fingerprint

    @property
    def manifest(self) -> Path:
        return self.directory / MANIFEST

    def of_role(self, role: str) -> dict[str, str]:
        """The ids of its inputs in one role, by name."""
        return {key.partition("/")[2]: id_ for key, id_ in self.inputs.items() if key.partition("/")[0] == role}


class Plan(Record):
    format: int = 1
    study: Study
    jobs: dict[str, Job]
    """By id, each after its inputs."""
    stand_ins: dict[str, str] = Field(default_factory=dict)
    """The missing file of each benchmark for which another runs."""
    site: Site = Field(default_factory=Site)
    release: str = Field(default_factory=lambda: metadata.version("tomflow"))
    """A job in a conda environment cannot look it up."""
    commit: str | None = None
    """The study folder's git commit."""

    def of_kind(self, *kinds: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.kind in kinds]

    def pending(self) -> list[Job]:
        """The jobs that a run would start."""
        waiting = {job.id for job in self.jobs.values() if job.stage and not job.manifest.exists()}
        waiting |= {need for id_ in waiting for need in self.jobs[id_].needs if not self.jobs[need].manifest.exists()}
        return [job for job in self.jobs.values() if job.id in waiting]

    def needs_vllm(self) -> bool:
        return any(job.uses_vllm for job in self.pending())

    def inputs(self, job: Job, role: str) -> dict[str, Job]:
        """A job's inputs in one role, by name."""
        return {name: self.jobs[id_] for name, id_ in job.of_role(role).items()}

    @property
    def page(self) -> Job:
        return self.of_kind("page")[0]


class Graph:
    """Collects the jobs of a plan."""

    def __init__(self) -> None:
        self.jobs: dict[str, Job] = {}

    def add(
        self,
        kind: str,
        name: str,
        version: str,
        settings: Settings,
        *,
        needs: Sequence[Job] = (),
        **inputs: Job | Mapping[str, Job] | None,
    ) -> Job:
        return self.put(make_job(kind, name, version, settings, needs, inputs))

    def put(self, job: Job) -> Job:
        if self.jobs.setdefault(job.id, job) != job:
            raise TomflowError(f"params.yaml: two different things would both be named {job.name}. Rename one of them.")
        return job


def make_job(
    kind: str,
    name: str,
    version: str,
    settings: Settings,
    needs: Sequence[Job],
    inputs: Mapping[str, Job | Mapping[str, Job] | None],
) -> Job:
    roles: dict[str, Job] = {}
    for role, given in inputs.items():
        if isinstance(given, Job):
            roles[role] = given
        elif given:
            roles |= {f"{role}/{key}": job for key, job in given.items()}
    fingerprints, values = {role: job.fingerprint for role, job in roles.items()}, settings.model_dump(mode="json")
    return Job(
        kind=kind,
        name=name,
        version=version,
        settings=values,
        inputs={role: job.id for role, job in roles.items()},
        needs=[job.id for job in needs],
        fingerprint=digest([kind, version, settings.hashed(), fingerprints])[:16],
        private=bool(values.get("private"))
        or (kind in _PRIVATE_BY_PLACE and bool(private_file_of(values)))
        or (kind not in _ONLY_NUMBERS and any(job.private for job in roles.values())),
    )


def by_privacy(name: str, jobs: Mapping[str, Job]) -> dict[str, dict[str, Job]]:
    """The public and the private jobs apart, each under a name for the job that will read them."""
    groups = [group for private in (False, True) if (group := {k: j for k, j in jobs.items() if j.private == private})]
    return dict(zip((name, f"{name}.private"), groups, strict=False))


@cache
def source_version(*paths: str) -> str:
    """The version of a cheap step: a hash of the files and folders of source that it runs."""
    found = [file for path in paths for file in (PACKAGES / path, *(PACKAGES / path).rglob("*"))]
    files = sorted(file for file in found if not file.is_dir() and file.suffix in (".py", ".jinja", ".css", ".js"))
    return digest([file.read_text(encoding="utf-8") for file in files])[:16]
