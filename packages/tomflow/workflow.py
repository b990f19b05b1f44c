"""What the rules ask of the plan."""

import os
import sys
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from tomflow import layout
from tomflow.plan import make_plan
from tomflow.plan.graph import Job, Plan
from tomflow.plan.saved import save_plan, saved_plan
from tomflow.publication import is_published, is_tracked
from tomflow.study_file import load_study
from tomflow.telemetry import switch_off_telemetry
from tomflow_core.errors import TomflowError

InputFunction = Callable[[Any], list[str]]


class Wiring:
    """Gives rules their inputs. Every input is `ancient`: a fingerprint says what is up to date, and times do not."""

    def __init__(self, plan: Plan, run: str) -> None:
        self._plan = plan
        self._run = run

    def input(self, kind: str, role: str) -> InputFunction:
        """The results that a job of this kind reads in one role."""
        return lambda wildcards: _manifests(list(self._plan.inputs(self._job(kind, wildcards), role).values()))

    def download(self, kind: str) -> InputFunction:
        """A missing input would rerun a finished job, so this and `ready` are inputs of unfinished jobs only."""

        def needed(wildcards: Any) -> list[str]:
            job = self._job(kind, wildcards)
            return _manifests([self._plan.jobs[job.download]] if job.download and not job.manifest.exists() else [])

        return needed

    def ready(self, kind: str) -> InputFunction:
        """The checks that come before any job that loads a model."""
        return lambda wildcards: [] if self._job(kind, wildcards).manifest.exists() else [ancient(self.marker("ready"))]

    def results(self, *stages: str) -> list[str]:
        return _manifests([job for job in self._plan.jobs.values() if job.stage in (stages or layout.STAGES)])

    def marker(self, step: str) -> str:
        """A file that no earlier run can have made, so that asking for it runs the step."""
        return str(layout.MARKERS / f"{self._run}.{step}")

    def publication(self) -> list[str]:
        """The steps that would bring the fixed names and MLflow up to date with the plan."""
        due = {"published": not is_published(self._plan), "tracked": not is_tracked(self._plan)}
        return [self.marker(step) for step, needed in due.items() if needed]

    def recording(self) -> list[str]:
        """The step that records new results in DVC. Under `dvc repro`, DVC does that itself."""
        finished = is_published(self._plan) and all(Path(path).exists() for path in self.results())
        return [] if finished or "DVC_STAGE" in os.environ else [self.marker("recorded")]

    def _job(self, kind: str, wildcards: Any) -> Job:
        job = self._plan.jobs.get(f"{wildcards.name}.{kind}")
        if job is None or job.fingerprint != wildcards.fingerprint:
            raise TomflowError(f"{wildcards.name}.{kind}/{wildcards.fingerprint} is not a result of params.yaml.")
        return job


def start(config: Mapping[str, object], *, remote: bool) -> Wiring:
    """Check params.yaml and plan the study. A cluster job, which reads the Snakefile again, takes the saved plan."""
    switch_off_telemetry()
    # Rules call `tomflow` and `dvc`, which must be this environment's even if it is not activated.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    try:
        if remote:
            return Wiring(saved_plan(), os.environ["TOMFLOW_RUN"])
        if config:
            raise TomflowError("tomflow takes its settings from params.yaml alone, not from --config or --configfile.")
        plan = make_plan(load_study(layout.PARAMS))
    except TomflowError as error:
        print(error, file=sys.stderr)
        raise SystemExit(2) from None
    save_plan(plan)
    os.environ["TOMFLOW_RUN"] = uuid.uuid4().hex[:12]
    for stage in layout.STAGES:  # DVC wants each stage's folder, also for a stage that the study lacks.
        (layout.RESULTS / stage).mkdir(parents=True, exist_ok=True)
    return Wiring(plan, os.environ["TOMFLOW_RUN"])


def _manifests(jobs: list[Job]) -> list[str]:
    return [ancient(str(job.manifest)) for job in jobs]
