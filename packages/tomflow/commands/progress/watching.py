"""A thread in Snakemake's process that looks at the run each second, and shows what it sees."""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tomflow.commands.progress.screen import Screen, View
from tomflow.commands.progress.time_left import Schedule, current_time_left, has_long_jobs
from tomflow.commands.progress.work import doing, stages_of, tally, under_way
from tomflow.runtime import bundle, layout, notes, serving
from tomflow.runtime.graph import Job
from tomflow.runtime.saved import saved_plan

_SECONDS_BETWEEN_LOOKS = 1
_LONG_JOB, _LONG_RUN = 10, 60
"""Seconds of either, after which the time left is worth the process that estimates it."""
_LOG = Path("logs/time-left.log")
_WAITING = "Waiting in the queue"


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
        seconds, going = time.monotonic() - self._clock, under_way(self._due)
        left = [job for each, job in self._makes.items() if not self._workflow.dag.finished(each)]
        begun = {job.id for job, _ in going}
        others = [self._doing(each, begun) for each in self.running()]
        work = [doing(job, self._stages[job.id], note) for job, note in going]
        work += sorted(words for words in others if words and words != _WAITING)
        counts = {
            _WAITING: others.count(_WAITING),
            "Failed": len(self._workflow.scheduler.failed),
        }
        asides = [f"{what}: {count} job{'s' * (count != 1)}" for what, count in counts.items() if count]
        is_long = any(has_long_jobs([job]) and time.time() - (note.began or 0) > _LONG_JOB for job, note in going)
        if not (self._estimator or self._stopped.is_set()) and (
            is_long or (seconds > _LONG_RUN and has_long_jobs(left))
        ):
            self._start_estimating()
        stages = tally(self._plan.jobs.values(), {job.id for job in left} | self._not_due)
        return View(seconds, stages, work, asides, current_time_left(left))

    def _doing(self, each: Any, begun: set[str]) -> str | None:
        """Of one of Snakemake's jobs, unless the jobs that have begun already say it."""
        if job := self._makes.get(each):
            if job.id in begun or job.manifest.exists():
                return None
            return doing(job, self._stages[job.id], None) if each.is_local else self._submitted(job.key)
        if is_users(each):
            return f"Your rule {each.name} " + ("is running" if each.is_local else "has been submitted")
        if each.name != serving.RULE:
            return notes.CHECKS.get(each.name)
        if any(self._plan.served.get(id_) == each.wildcards.group for id_ in begun):
            return None
        has_begun = each.is_local or notes.read_note(each.wildcards.group + notes.OF_GROUP)
        return f"Running the group {each.wildcards.group}" if has_begun else _WAITING

    def _submitted(self, key: str) -> str | None:
        """Snakemake learns only a minute later that a cluster's job has failed."""
        note = notes.read_note(key)
        return None if note and note.failed and (note.written or 0) > self._began else _WAITING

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
