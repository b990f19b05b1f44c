"""Snakemake's SLURM plugin, with its own way to follow jobs. Snakemake still decides what runs, and when.

The plugin waits for ever on a job that was preempted or has left the queue, and forgets every job when squeue fails.
"""

import asyncio
import shlex
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from tomflow.runtime import endings, layout, notes, slurm
from tomflow.runtime.endings import Ending
from tomflow.runtime.resources import further_arguments
from tomflow_core.store import MANIFEST

_RETRIES_AFTER_CRASHES = 2
"""Fewer, since a process may well crash each time."""
_END_OF_LOG = 100_000
"""Bytes."""


def use_own_executor(retries: int) -> None:
    """Before Snakemake makes its executor, which is after it has read the Snakefile."""
    Executor.retries = retries
    ExecutorPluginRegistry().get_plugin("slurm").executor = Executor
    plugin.set_gres_string = lambda job: f" {shlex.join(further_arguments(dict(job.resources.items())))}"


@dataclass
class _Ended:
    state: str
    seen: float
    ending: Ending | None = None


class Executor(plugin.Executor):
    retries = 0

    def __init__(self, workflow: Any, logger: Any) -> None:
        self._checking: list[Any] = []
        self._had_outputs: set[Any] = set()
        self._ended: dict[str, _Ended] = {}
        self._again: set[Any] = set()
        self._crashes: Counter[Any] = Counter()
        self._own_retries: dict[str, int] = {}
        self._warned: set[str] = set()
        super().__init__(workflow, logger)  # Last, since it starts the thread that checks jobs.

    def run_job(self, job: Any) -> None:
        if job.attempt == 1 and any(Path(output).exists() for output in job.output):
            self._had_outputs.add(job)
        super().run_job(job)

    def format_job_exec(self, job: Any) -> str:
        command: str = super().format_job_exec(job)
        if self.array_jobs & {"all", job.name}:  # The plugin appends arguments to an array's command.
            return command
        return f"{command} && {{ echo '{endings.SUCCEEDED}'; true; }} || {{ echo '{endings.FAILED}'; false; }}"

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        """Gives those that are still active. The time between checks does not grow."""
        self.next_seconds_between_status_checks = self.executor_settings.init_seconds_before_status_checks
        self._checking, statuses = active_jobs, None
        if active_jobs:
            try:
                statuses = await asyncio.to_thread(slurm.statuses, self.run_uuid, list(self._submitted_job_clusters))
            except slurm.UnreachableError as error:
                self._warn_once(f"{error} The study waits until SLURM answers again.")
        for submitted in active_jobs:
            if statuses is None or self._is_active(submitted, statuses.get(submitted.external_jobid)):
                yield submitted

    def cancel_jobs(self, active_jobs: list[Any]) -> None:
        """Snakemake leaves out those that are being checked."""
        super().cancel_jobs(list({each.external_jobid: each for each in (*self._checking, *active_jobs)}.values()))

    def report_job_error(self, job_info: Any, msg: str | None = None, **details: Any) -> None:
        """The plugin's own call, when it could not submit a job."""
        self._fail(job_info, endings.refused_submission(msg or ""), "sbatch")

    def handle_job_error(self, job: Any) -> None:
        """Snakemake calls this just before it compares the job's attempts with the `retries` of its rule."""
        for rule in map(self.workflow.get_rule, job.rules):
            own = self._own_retries.setdefault(rule.name, rule.restart_times)
            rule.restart_times = job.attempt if job in self._again else own
        self._again.discard(job)

    def _is_active(self, submitted: Any, status: slurm.Status | None) -> bool:
        slurm_id, state = submitted.external_jobid, status.state if status else endings.GONE
        if status and state not in (*endings.ENDED, "COMPLETING"):
            self._ended.pop(slurm_id, None)  # SLURM may have put it back in the queue.
            self._attend_to(submitted, status)
            return True
        log_file = submitted.aux["slurm_logfile"]
        log = _end_of(log_file)
        # A job may stay COMPLETING for as long as its node hangs. Its exit status may also be that of a later signal.
        if state == "COMPLETED" or endings.SUCCEEDED in log or (state != "COMPLETING" and self._is_made(submitted.job)):
            self.report_job_success(submitted)
            if not self.executor_settings.keep_successful_logs:
                with suppress(OSError):
                    log_file.unlink()
            return False
        if state == "COMPLETING":
            return True
        ended = self._ended.setdefault(slurm_id, _Ended(state, time.monotonic()))
        # What the job wrote on its node may take this long to be seen here.
        if time.monotonic() - ended.seen < self.workflow.execution_settings.latency_wait:
            return True
        left = notes.notes_of(slurm_id)
        ending = ended.ending or endings.ending_of(ended.state, log, left.values())
        if ending.kind == "failed":
            _note_failure(submitted.job, left, ending, log_file)
        self._fail(submitted, ending, f"SLURM job {slurm_id}", log_file)
        return False

    def _attend_to(self, submitted: Any, status: slurm.Status) -> None:
        slurm_id = submitted.external_jobid
        if ending := endings.dead_end(status):
            with suppress(WorkflowError):  # The next check tries again.
                super().cancel_jobs([submitted])
            self._ended[slurm_id] = _Ended("CANCELLED", time.monotonic(), ending)
        elif endings.needs_a_person(status):
            self._warn_once(
                f"SLURM job {slurm_id} of the rule {submitted.job.name} is {status.state} ({status.reason}), and will "
                f"not go on by itself. `scontrol show job {slurm_id}` says more."
            )

    def _is_made(self, job: Any) -> bool:
        """Only tomflow's outputs are written last and at once. That of a user's rule may be half a file."""
        outputs = [Path(output) for output in job.output]
        whole = all(path.parent == layout.MARKERS for path in outputs) or outputs == _manifests(job)
        return bool(outputs) and whole and job not in self._had_outputs and all(path.exists() for path in outputs)

    def _fail(self, submitted: Any, ending: Ending, where: str, log: Path | None = None) -> None:
        job = submitted.job
        self._crashes[job] += ending.kind == "crashed"
        if ending.kind != "failed" and job.attempt <= self.retries and self._crashes[job] <= _RETRIES_AFTER_CRASHES:
            self._again.add(job)
        own = max(self._own_retries.get(name, self.workflow.get_rule(name).restart_times) for name in job.rules)
        outlook = "It is submitted again." if job in self._again or job.attempt <= own else "It is not submitted again."
        label = next((path.parts[-3] for path in _manifests(job)), job.name)
        # The profile's `quiet` hides Snakemake's own account of an error.
        self.logger.warning(f"{label} ({where}): {ending.reason} {outlook}" + (f"\n  Log: {log}" if log else ""))
        super().report_job_error(submitted, f"{ending.reason} ")

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.logger.warning(f"WARNING: {message}")


def _manifests(job: Any) -> list[Path]:
    return [path for path in map(Path, job.output) if path.name == MANIFEST and len(path.parts) > 2]


def _end_of(log: Path) -> str:
    with suppress(OSError), log.open("rb") as file:
        file.seek(max(log.stat().st_size - _END_OF_LOG, 0))
        return file.read().decode(errors="replace")
    return ""


def _note_failure(job: Any, left: dict[str, notes.Note], ending: Ending, log: Path) -> None:
    """For `tomflow status`, where the job could not say so itself."""
    results = {".".join(path.parts[-3:-1]) for path in _manifests(job)}
    for key in results | left.keys():
        if not (key in left and left[key].failed):
            written = left[key].log if key in left else str(log)
            notes.write_note(key, notes.Note(failed=True, message=ending.reason, log=written))
