"""A thread in Snakemake's process that looks at the run each second, and shows what it sees."""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tomflow.commands.progress.screen import Screen, View
from tomflow.commands.progress.time_left import Schedule, read_time_left, time_left_line
from tomflow.commands.progress.work import doing, stages_of, tally, under_way
from tomflow.runtime import bundle, layout, notes, serving
from tomflow.runtime.graph import Job
from tomflow.runtime.saved import saved_plan

_SECONDS_BETWEEN_LOOKS = 1
_LONG_JOB, _LONG_RUN = 10, 60
"""Seconds of either, after which the time left is worth the process that estimates it."""
_LOG = Path("logs/time-left.log")


class Watch:
    def __init__(self, workflow: Any, *, live: bool) -> None:
        self._workflow, self._plan = workflow, saved_plan()
        self._stages = stages_of(self._plan)
        by_manifest = {str(job.manifest): job for job in self._plan.jobs.values()}
        self._makes: dict[Any, Job] = {
            each: by_manifest[output]
            for each in workflow.dag.needrun_jobs()
            for output in each.output
            if output in by_manifest
        }
        self._due = {job.key: job for job in self._makes.values()}
        self._not_due = {job.id for job in self._plan.pending() if job.key not in self._due}
        self._began, self._clock = time.time(), time.monotonic()
        self._estimator: subprocess.Popen[str] | None = None
        self._drawing, self._stopped = threading.Lock(), threading.Event()
        self._screen = Screen(self._plan.study.name, self._look(), live=live)
        self._thread = threading.Thread(target=self._keep_showing, daemon=True)
        self._thread.start()

    def running(self) -> list[Any]:
        """Snakemake's jobs that have started, or have been submitted."""
        return list(self._workflow.scheduler.running)

    def make_room(self) -> None:
        with self._drawing:
            self._screen.erase()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        self._screen.erase()
        self._screen.tell_of_stages(self._look())
        if self._estimator:
            self._estimator.kill()
            with suppress(OSError):
                self._estimator.communicate()
            layout.TIME_LEFT.unlink(missing_ok=True)

    def failures(self) -> Iterator[str]:
        """A job's own line may be hours further up, and a killed one has written none."""
        for each in sorted(self._workflow.scheduler.failed, key=str):
            job = self._makes.get(each)
            note = notes.read_note(job.key if job else each.name)
            cause = f": {note.message}" if note and note.failed else ""
            logs = ", ".join(map(str, [note.log] if note else each.log))
            yield f"FAILED {job.id if job else f'the rule {each.name}'}{cause}" + (f"\n  Log: {logs}" if logs else "")

    def _keep_showing(self) -> None:
        pause = 0.2
        while not self._stopped.wait(pause):
            pause = _SECONDS_BETWEEN_LOOKS
            with suppress(OSError):  # A full disk or a lost terminal is no reason to stop looking.
                view = self._look()
                with self._drawing:
                    if running := self.running():  # Else it may be ending, and then hooks print.
                        self._screen.show(view, alone=not any(each.is_local and is_users(each) for each in running))

    def _look(self) -> View:
        seconds, running, going = time.monotonic() - self._clock, self.running(), under_way(self._due)
        unfinished = {job.id for each, job in self._makes.items() if not self._workflow.dag.finished(each)}
        work = [doing(job, self._stages[job.id], note) for job, note in going]
        begun, waiting = {job.id for job, _ in going}, 0
        for each in running:
            if job := self._makes.get(each):
                if job.id not in begun and each.is_local:
                    work.append(doing(job, self._stages[job.id], None))
                waiting += not (job.id in begun or each.is_local or job.manifest.exists())
            elif is_users(each):
                work.append(f"Running your rule {each.name}" if each.is_local else f"Submitted your rule {each.name}")
            elif each.name in notes.CHECKS:
                work.append(notes.CHECKS[each.name])
            elif each.name == serving.RULE and not any(
                self._plan.served.get(id_) == each.wildcards.group for id_ in begun
            ):
                if each.is_local or notes.read_note(each.wildcards.group + notes.OF_GROUP):
                    work.append(f"Loading the model of the group {each.wildcards.group}")
                else:
                    waiting += 1
        failed = len(self._workflow.scheduler.failed)
        asides = [f"Waiting in the queue: {_jobs(waiting)}"] * bool(waiting)
        asides += [f"Failed: {_jobs(failed)}, which `tomflow status` names"] * bool(failed)
        if not (self._estimator or self._stopped.is_set()):
            long_job = any(
                job.step.needs != "host" and time.time() - (note.began or 0) > _LONG_JOB for job, note in going
            )
            models_left = any(self._plan.jobs[id_].step.needs != "host" for id_ in unfinished)
            if long_job or (seconds > _LONG_RUN and models_left):
                self._start_estimating()
        stages = tally(self._plan.jobs.values(), unfinished | self._not_due)
        return View(seconds, stages, work, asides, time_left_line(read_time_left()))

    def _start_estimating(self) -> None:
        workflow, queues = self._workflow, bool(self._workflow.non_local_exec)
        slots = workflow.nodes if queues else workflow.cores // max(workflow.cores // self._plan.study.local.jobs, 1)
        schedule = Schedule(due={job.id for job in self._due.values()}, slots=slots, queues=queues, began=self._began)
        _LOG.parent.mkdir(exist_ok=True)
        with _LOG.open("w") as log:
            self._estimator = subprocess.Popen(
                ["tomflow", "time-left"], stdin=subprocess.PIPE, stdout=log, stderr=log, text=True
            )
        print(schedule.model_dump_json(), file=self._estimator.stdin, flush=True)


def is_users(job: Any) -> bool:
    """Whether one of Snakemake's jobs is of a rule that the study has added."""
    if job.is_group():
        return True
    snakefile = Path(job.rule.snakefile)
    return (
        not (snakefile == bundle.ROOT / "Snakefile" and job.name == "all")
        and bundle.ROOT / "workflow" not in snakefile.parents
    )


def _jobs(count: int) -> str:
    return f"{count} job{'s' * (count != 1)}"
