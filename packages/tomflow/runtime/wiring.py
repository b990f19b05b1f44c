"""What the Snakefile and its rules ask of the plan."""

import inspect
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from snakemake.common import overwrite_function_params
from snakemake.io import ancient
from snakemake.settings.enums import Quietness
from snakemake.settings.types import DeploymentMethod
from snakemake.shell import shell

from tomflow.runtime import backups, bundle, conda, handover, layout, serving, storage, table_copies
from tomflow.runtime.collector import spare_the_collector
from tomflow.runtime.executor import use_own_executor
from tomflow.runtime.features import all_steps, all_tables
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.layout import Stage
from tomflow.runtime.lifecycle import Lifecycle
from tomflow.runtime.planning import load_plan
from tomflow.runtime.programs import SHELL_PREFIX
from tomflow.runtime.publication import is_published, is_tracked
from tomflow.runtime.resources import claim_cpus, resources_of
from tomflow.runtime.saved import save_plan, saved_plan
from tomflow.runtime.telemetry import switch_off_telemetry
from tomflow.runtime.threads import share_the_cores
from tomflow.steps import FEATURES
from tomflow.study.schema import Study
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.store import MANIFEST

T = TypeVar("T")
InputFunction = Callable[[Any], list[str]]


class Wiring:
    """Gives rules their inputs. Every input is `ancient`: a fingerprint says what is up to date, and times do not."""

    def __init__(self, plan: Plan, workflow: Any, lifecycle: Lifecycle) -> None:
        self._plan = plan
        self._workflow = workflow
        self._lifecycle = lifecycle
        self._paths = {job.id: job.manifest for job in plan.jobs.values()}
        self._tables: set[str] = set()
        self._requests: dict[str, dict[str, str | int | None]] = {}

    def table(self, name: str) -> str:
        """For the input of a user's rule: a published table, once the study is complete. All but `items` are CSV."""
        with _ending_on_error():
            if name not in (known := [*all_tables(), table_copies.ITEMS]):
                raise TomflowError(f'plan.table("{name}"): there is no such table. {suggest(name, known)}')
        if name not in self._tables:
            self._tables.add(name)
            if not (self._workflow.remote_exec or self._lifecycle.is_refused):
                table_copies.mark(name, finished=self._finished)
        return str(table_copies.copy_of(name))

    def rule_files(self) -> list[str]:
        return [str(bundle.ROOT / "workflow" / "rules" / f"{feature}.smk") for feature in FEATURES]

    def inputs(self, kind: str) -> InputFunction:
        """The results that a job reads, its downloads and shards, and the checks that come before loading a model.

        A missing input would rerun a finished job, so it is left out. `publish` checks that it comes back the same.
        """

        def read(wildcards: Any) -> list[str]:
            if kind == serving.RULE:
                jobs = serving.members(self._plan, wildcards.group)
                return list(dict.fromkeys(path for job in jobs for path in self._inputs_of(job)))
            job = self._job(kind, wildcards)
            group = self._plan.served.get(job.id)
            return self._inputs_of(job) + ([ancient(str(serving.marker(group)))] if group else [])

        return _signed(read)

    def output(self, kind: str, stage: Stage | None = None) -> str:
        """`stage` is for the jobs whose inputs put them in a later one than their step's."""
        place = stage or all_steps()[kind].stage
        root = place if isinstance(place, Path) else f"{layout.RESULTS}/{{private}}{place}"
        return f"{root}/{{name}}.{kind}/{{fingerprint}}/{MANIFEST}"

    def log(self, kind: str) -> str:
        private = "" if isinstance(all_steps()[kind].stage, Path) else "{private}"
        return f"logs/{private}{kind}/{{name}}.{{fingerprint}}.log"

    def resources(self, kind: str | None = None) -> dict[str, Any]:
        """Only those that some job of this kind sets: Snakemake takes long over each, for every job.

        Without a kind they are for a user's rule: the cluster's account, and its request for `cpu_jobs`.
        """
        if not kind:
            request = resources_of(self._plan, None, submitting=False)
            given = {name: value for name, value in request.items() if value is not None}
            # Whether jobs are submitted, and so have a partition's limit, is not known when the Snakefile is read.
            return given | ({"runtime": self._resource(None, "runtime")} if "runtime" in given else {})
        requests = [resources_of(self._plan, job, submitting=False) for job in self._of_rule(kind)]
        names = {name for request in requests for name, value in request.items() if value is not None} | {"runtime"}
        return {name: self._resource(kind, name) for name in sorted(names)}

    def threads(self, kind: str) -> Callable[[Any], Any]:
        """On a node, the CPUs that the job asked for. Otherwise its share, which bounds the models in memory."""
        if self._workflow.remote_exec:
            return self._resource(kind, "cpus_per_task")

        def share(wildcards: Any) -> int:
            cores = self._workflow.cores // self._plan.study.local.jobs
            return 1 if self._job(kind, wildcards).stays_on_host else max(cores, 1)

        return _signed(share)

    def environment(self, kind: str | None = None) -> str | Callable[[Any], str | None]:
        """Under `--sdm conda`, a job that loads a model gets one. All else runs in that of Snakemake and tomflow."""
        found = {conda.environment_of(job) for job in self._of_rule(kind)} if kind else set()
        if kind and len(found) > 1:
            return _signed(lambda wildcards: conda.environment_of(self._job(kind, wildcards)))
        return next(iter(found), None) or _signed(lambda _: None)

    def engine_environment(self) -> str:
        """For the checks that the study's engine is there."""
        samples = any(job.uses_vllm for job in self._plan.of_kind("grpo"))
        return conda.specification(vllm=samples or self._plan.study.inference.engine == "vllm")

    def sharded(self) -> str:
        """A pattern for the checkpoints whose requests are split over several jobs."""
        return _any_of(job for job in self._plan.of_kind("replies") if job.needs)

    def served(self, kind: str) -> str:
        """A pattern for the jobs of a kind whose results a group makes."""
        return _any_of(job for job in self._plan.of_kind(kind) if job.id in self._plan.served)

    def hosted(self, kind: str) -> str:
        """A pattern for the jobs of a kind that call a service."""
        return _any_of(job for job in self._plan.of_kind(kind) if job.hosted)

    def writers(self) -> InputFunction:
        jobs = [job for job in self._plan.jobs.values() if job.stage == "data" and job.step.needs == "model"]
        return lambda _: self._manifests(self._plan.jobs[job.inputs["model"]] for job in jobs)

    def of_kind(self, kind: str) -> InputFunction:
        return lambda _: self._manifests(self._plan.of_kind(kind))

    def results(self, *stages: str) -> InputFunction:
        """A function, so that only a target that is asked for lists its files."""
        return lambda _: self._manifests(j for j in self._plan.jobs.values() if j.stage in (stages or layout.STAGES))

    def marker(self, step: str) -> str:
        return str(layout.marker(step))

    def publication(self) -> list[str]:
        """The steps that would bring the fixed names and MLflow up to date with the plan."""
        tracked = is_tracked(self._plan, finished=self._finished)
        return [self.marker(step) for step, done in (("published", self._finished), ("tracked", tracked)) if not done]

    def recording(self) -> list[str]:
        """The step that records new results in DVC. Under `dvc repro`, DVC does that itself."""
        recorded = self._finished and not backups.are_kept(self._plan)
        return [] if recorded or "DVC_STAGE" in os.environ else [self.marker("recorded")]

    def on_start(self) -> None:
        outputs = {Path(output) for job in self._workflow.dag.needrun_jobs() for output in job.output}
        due = [job for job in self._plan.jobs.values() if self._paths[job.id] in outputs]
        with _ending_on_error():
            self._lifecycle.start(due, submitting=self._submitting)

    def on_end(self, *, succeeded: bool) -> None:
        self._lifecycle.finish(succeeded=succeeded)

    @property
    def _submitting(self) -> bool:
        return bool(self._workflow.non_local_exec and not self._workflow.remote_exec)

    def _resource(self, kind: str | None, name: str) -> Callable[[Any], Any]:
        unset = 0 if name == "mem_mb" else None  # Snakemake refuses None for a size.

        def value(wildcards: Any) -> object:
            job = self._job(kind, wildcards) if kind else None
            with suppress(TomflowError):  # Snakemake would bury it in a traceback, and `on_start` meets it too.
                if (key := job.id if job else "") not in self._requests:
                    submitting = self._submitting and not (job and job.stays_on_host)
                    self._requests[key] = resources_of(self._plan, job, submitting=submitting)
                return self._requests[key][name] or unset
            return unset

        return _signed(value)

    @cached_property
    def _finished(self) -> bool:
        """When the Snakefile is read."""
        return is_published(self._plan) and not self._plan.pending()

    def _inputs_of(self, job: Job) -> list[str]:
        sources = [self._plan.jobs[id_] for id_ in dict.fromkeys(job.inputs.values())]
        if self._is_made(job):
            return self._manifests(filter(self._is_made, sources))
        checks = [ancient(self.marker("writable" if job.stage == "data" else "ready"))]
        needed = [self._plan.jobs[id_] for id_ in job.needs]
        return self._manifests(sources + needed) + (checks if job.step.needs == "model" else [])

    def _of_rule(self, kind: str) -> list[Job]:
        if kind == serving.RULE:
            return [self._plan.jobs[id_] for id_, group in self._plan.served.items() if group]
        return self._plan.of_kind(kind)

    def _is_made(self, job: Job) -> bool:
        return self._paths[job.id].exists()

    def _manifests(self, jobs: Iterable[Job]) -> list[str]:
        return [ancient(str(self._paths[job.id])) for job in jobs]

    def _job(self, kind: str, wildcards: Any) -> Job:
        """A group asks for what any one of its jobs would."""
        if kind == serving.RULE:
            return serving.members(self._plan, wildcards.group)[0]
        job = self._plan.jobs.get(f"{wildcards.name}.{kind}")
        if job is None or job.fingerprint != wildcards.fingerprint:
            raise TomflowError(f"{wildcards.name}.{kind}/{wildcards.fingerprint} is not a result of params.yaml.")
        return job


def start(workflow: Any) -> Wiring:
    """Check params.yaml and plan the study. A cluster job, which reads the Snakefile again, takes the saved plan."""
    switch_off_telemetry()
    share_the_cores()
    spare_the_collector()
    os.environ.pop(handover.ADDRESS, None)  # A cluster job inherits it, and must not leave its allocation.
    # Rules call `tomflow` and `dvc`, which must be this environment's even if it is not activated.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    shell.prefix(SHELL_PREFIX)
    if workflow.output_settings.dryrun and Quietness.RULES in (workflow.output_settings.quiet or ()):
        # With exactly these, a dry run ends after its table of jobs. Else it describes each job, only to hide that.
        workflow.output_settings.quiet = {Quietness.RULES, Quietness.PROGRESS}
    with _ending_on_error():
        if workflow.remote_exec:
            os.environ["HF_HUB_OFFLINE"] = "1"
            claim_cpus()
            plan = saved_plan()
            return Wiring(plan, workflow, Lifecycle(plan))
        _require_no_settings(workflow.config_settings.overwrite_config)
        storage.move_caches()
        plan = load_plan()
        use_own_executor(plan.site.retries)
        storage.move_study()
        lifecycle = Lifecycle(plan)
        lifecycle.prepare(dry=workflow.output_settings.dryrun)
        plan = serving.with_groups(plan)
        save_plan(plan)
        if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
            conda.lend_code()
            if root := storage.storage():
                workflow.deployment_settings.conda_prefix = workflow.deployment_settings.conda_prefix or root / "conda"
    os.environ["TOMFLOW_RUN"] = uuid.uuid4().hex[:12]
    return Wiring(plan, workflow, lifecycle)


def _require_no_settings(given: Mapping[str, object]) -> None:
    """A user's rules may have a config. One that is given for the study's settings would be ignored."""
    if taken := [key for key in given if str(key).partition(".")[0] in Study.model_fields]:
        raise TomflowError(
            f"--config or --configfile gives {taken[0]}, but tomflow takes its settings from params.yaml alone. If it "
            "is for a rule of your own, rename it, or name the file with `configfile:` in the Snakefile."
        )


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
