"""What the Snakefile and its rules ask of the plan."""

import inspect
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from snakemake.common import overwrite_function_params
from snakemake.io import ancient
from snakemake.settings.enums import Quietness
from snakemake.settings.types import DeploymentMethod
from snakemake.shell import shell

from tomflow import layout
from tomflow.plan import load_plan
from tomflow.plan.graph import Job, Plan
from tomflow.plan.saved import save_plan, saved_plan
from tomflow.publication import is_published, is_tracked
from tomflow.run import conda, spares, storage
from tomflow.run.lifecycle import Lifecycle
from tomflow.run.resources import resources_of
from tomflow.telemetry import switch_off_telemetry
from tomflow_core.errors import TomflowError

T = TypeVar("T")
InputFunction = Callable[[Any], list[str]]

# Sites' scripts are not written for `set -u`, so it comes after.
_PREFIX = 'if [ -n "$TOMFLOW_SETUP" ]; then source "$TOMFLOW_SETUP" || exit; fi; set -euo pipefail; '


class Wiring:
    """Gives rules their inputs. Every input is `ancient`: a fingerprint says what is up to date, and times do not."""

    def __init__(self, plan: Plan, workflow: Any, lifecycle: Lifecycle) -> None:
        self._plan = plan
        self._workflow = workflow
        self._lifecycle = lifecycle
        self._paths = {job.id: job.manifest for job in plan.jobs.values()}
        self._requests: dict[str, dict[str, str | int | None]] = {}

    def input(self, kind: str, role: str) -> InputFunction:
        """The results that a job of this kind reads in one role.

        A missing input would rerun a finished job, so it is left out. `publish` checks that it comes back the same.
        """

        def read(wildcards: Any) -> list[str]:
            job = self._job(kind, wildcards)
            sources = self._plan.inputs(job, role).values()
            return self._manifests(filter(self._is_made, sources) if self._is_made(job) else sources)

        return _signed(read)

    def inputs(self, kind: str) -> InputFunction:
        """As `input`, for all its roles."""
        roles = sorted({role.partition("/")[0] for job in self._plan.of_kind(kind) for role in job.inputs})
        readers = [self.input(kind, role) for role in roles]
        return _signed(lambda wildcards: [path for read in readers for path in read(wildcards)])

    def needs(self, kind: str) -> InputFunction:
        """Downloads and shards. Like `ready`, they are inputs of unfinished jobs only."""

        def needed(wildcards: Any) -> list[str]:
            job = self._job(kind, wildcards)
            return [] if self._is_made(job) else self._manifests(self._plan.jobs[other] for other in job.needs)

        return _signed(needed)

    def ready(self, kind: str, checks: str = "ready") -> InputFunction:
        """The checks that come before any job that loads a model."""
        marker = ancient(self.marker(checks))
        return _signed(lambda wildcards: [] if self._is_made(self._job(kind, wildcards)) else [marker])

    def resources(self, kind: str) -> dict[str, Callable[[Any], Any]]:
        """Only those that some job of this kind sets: Snakemake takes long over each, for every job."""
        requests = [resources_of(self._plan, job, submitting=False) for job in self._plan.of_kind(kind)]
        names = {name for request in requests for name, value in request.items() if value is not None} | {"runtime"}
        return {name: self._resource(kind, name) for name in sorted(names)}

    def threads(self, kind: str) -> Callable[[Any], Any]:
        """On a node, the CPUs that the job asked for. Otherwise its share, which bounds the models in memory."""
        if self._workflow.remote_exec:
            return self._resource(kind, "cpus_per_task")
        return _signed(lambda _: max(self._workflow.cores // self._plan.study.local.jobs, 1))

    def environment(self, *, answers: bool = False) -> str:
        return conda.specification(vllm=answers and self._plan.study.inference.engine == "vllm")

    def engine_environment(self, kind: str) -> str | Callable[[Any], str]:
        """Neither an embedder nor a steered model runs through vLLM."""
        if len(engines := {job.uses_vllm for job in self._plan.of_kind(kind) if not job.hosted}) < 2:
            return conda.specification(vllm=any(engines))
        return _signed(lambda wildcards: conda.specification(vllm=self._job(kind, wildcards).uses_vllm))

    def sharded(self) -> str:
        """A pattern for the checkpoints whose requests are split over several jobs."""
        return _any_of(job for job in self._plan.of_kind("replies") if job.needs)

    def hosted(self, kind: str) -> str:
        """A pattern for the jobs of a kind that call a service."""
        return _any_of(job for job in self._plan.of_kind(kind) if job.hosted)

    def writers(self) -> InputFunction:
        jobs = self._plan.of_kind("vignettes", "retelling")
        return lambda _: self._manifests(self._plan.jobs[job.inputs["model"]] for job in jobs)

    def calibration(self) -> InputFunction:
        return lambda _: self._manifests(self._plan.of_kind("agreement"))

    def results(self, *stages: str) -> InputFunction:
        """A function, so that only a target that is asked for lists its files."""
        return lambda _: self._manifests(j for j in self._plan.jobs.values() if j.stage in (stages or layout.STAGES))

    def marker(self, step: str) -> str:
        """A file that no earlier run can have made, so that asking for it runs the step."""
        return str(layout.MARKERS / f"{os.environ['TOMFLOW_RUN']}.{step}")

    def publication(self) -> list[str]:
        """The steps that would bring the fixed names and MLflow up to date with the plan."""
        tracked = not self._plan.study.tracking.mlflow or (self._finished and is_tracked(self._plan))
        return [self.marker(step) for step, done in (("published", self._finished), ("tracked", tracked)) if not done]

    def recording(self) -> list[str]:
        """The step that records new results in DVC. Under `dvc repro`, DVC does that itself."""
        recorded = self._finished and not spares.are_kept(self._plan)
        return [] if recorded or "DVC_STAGE" in os.environ else [self.marker("recorded")]

    def on_start(self) -> None:
        with _ending_on_error():
            self._lifecycle.start(submitting=self._submitting)
        if self._submitting:
            # Not in the profile, whose `retries` would also repeat a failed check on the submitting host.
            for rule in self._workflow.rules:
                if not self._workflow.is_local(rule):
                    rule.restart_times = self._plan.site.retries

    def on_end(self, *, succeeded: bool) -> None:
        self._lifecycle.finish(succeeded=succeeded)

    @property
    def _submitting(self) -> bool:
        return bool(self._workflow.non_local_exec and not self._workflow.remote_exec)

    def _resource(self, kind: str, name: str) -> Callable[[Any], Any]:
        def value(wildcards: Any) -> object:
            job = self._job(kind, wildcards)
            with suppress(TomflowError):  # Snakemake would bury it in a traceback, and `on_start` meets it too.
                if job.id not in self._requests:
                    self._requests[job.id] = resources_of(self._plan, job, submitting=self._submitting)
                return self._requests[job.id][name]
            return None

        return _signed(value)

    @cached_property
    def _finished(self) -> bool:
        """When the Snakefile is read."""
        return is_published(self._plan) and not self._plan.pending()

    def _is_made(self, job: Job) -> bool:
        return self._paths[job.id].exists()

    def _manifests(self, jobs: Iterable[Job]) -> list[str]:
        return [ancient(str(self._paths[job.id])) for job in jobs]

    def _job(self, kind: str, wildcards: Any) -> Job:
        job = self._plan.jobs.get(f"{wildcards.name}.{kind}")
        if job is None or job.fingerprint != wildcards.fingerprint:
            raise TomflowError(f"{wildcards.name}.{kind}/{wildcards.fingerprint} is not a result of params.yaml.")
        return job


def start(workflow: Any) -> Wiring:
    """Check params.yaml and plan the study. A cluster job, which reads the Snakefile again, takes the saved plan."""
    switch_off_telemetry()
    # Rules call `tomflow` and `dvc`, which must be this environment's even if it is not activated.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    shell.prefix(_PREFIX)
    if workflow.output_settings.dryrun and Quietness.RULES in (workflow.output_settings.quiet or ()):
        # With exactly these, a dry run ends after its table of jobs. Else it describes each job, only to hide that.
        workflow.output_settings.quiet = {Quietness.RULES, Quietness.PROGRESS}
    with _ending_on_error():
        if workflow.remote_exec:
            os.environ["HF_HUB_OFFLINE"] = "1"
            plan = saved_plan()
            return Wiring(plan, workflow, Lifecycle(plan))
        if workflow.config:
            raise TomflowError("tomflow takes its settings from params.yaml alone, not from --config or --configfile.")
        storage.move_caches()
        plan = load_plan()
        storage.move_study()
        lifecycle = Lifecycle(plan)
        lifecycle.prepare(dry=workflow.output_settings.dryrun)
        save_plan(plan)
        if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
            conda.lend_code()
            if root := storage.storage():
                workflow.deployment_settings.conda_prefix = workflow.deployment_settings.conda_prefix or root / "conda"
    os.environ["TOMFLOW_RUN"] = uuid.uuid4().hex[:12]
    return Wiring(plan, workflow, lifecycle)


@contextmanager
def _ending_on_error() -> Iterator[None]:
    try:
        yield
    except (TomflowError, OSError) as error:
        print(error, file=sys.stderr)
        raise SystemExit(2) from None


def _any_of(jobs: Iterable[Job]) -> str:
    return "|".join(re.escape(job.name) for job in jobs) or "(?!)"


def _signed(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """Snakemake inspects a function twice at each call, unless it is told the parameters."""
    overwrite_function_params(function, inspect.signature(function).parameters)
    return function
