"""The start and end of a run, on the submitting host."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from tomflow.runtime import backups, fork_server, layout, locks, mlflow_store, notes, slurm, terminal, withdrawal
from tomflow.runtime.endings import dead_end
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.planning import warnings_of
from tomflow.runtime.resources import require_partitions
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically

_SECONDS_BETWEEN_LOOKS = 5
_PLACEHOLDER = ".stage.tmp"
"""DVC wants a folder also for a stage that the study lacks, and warns if it is empty. `.dvcignore` covers this name, so
the folder's hash stays that of an empty one."""


class Lifecycle:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._refusal: TomflowError | None = None
        self._watcher: subprocess.Popen[bytes] | None = None
        self._server: subprocess.Popen[bytes] | None = None
        self._held = ExitStack()
        atexit.register(self._held.close)

    @property
    def is_refused(self) -> bool:
        """Another run has the folder."""
        return self._refusal is not None

    def prepare(self, *, dry: bool) -> None:
        """Take the folder before Snakemake looks at it. A call that only reads may go on without."""
        try:
            self._held.enter_context(locks.only_run())
        except TomflowError as error:
            self._refusal = error
            return
        if not dry:
            self._await_earlier_jobs()
            self._stamp()
            mlflow_store.follow_the_folder()
            layout.TIME_LEFT.unlink(missing_ok=True)
            for step in notes.checks_and_groups():
                notes.drop_note(step)
        # Also before a dry run, which would else list the results that are only in the wrong place.
        withdrawal.withdraw(self._plan)
        backups.restore(self._plan)
        if dry:
            self._held.close()

    def start(self, due: list[Job], *, submitting: bool) -> None:
        """Called once Snakemake knows that it has jobs to run. `due` are those of them that make a result."""
        if self._refusal:
            raise self._refusal
        for warning in warnings_of(self._plan):
            print(f"WARNING: {warning}", file=sys.stderr)
        if submitting:
            require_partitions(self._plan)
            if setup := self._plan.site.setup:
                if not (script := Path(setup).expanduser()).is_file():
                    raise TomflowError(f"{layout.SITE}: setup is {setup}, which does not exist.")
                os.environ["TOMFLOW_SETUP"] = str(script.absolute())
            layout.SUBMITTED.touch()
        self._server = fork_server.start(fork_server.imports_for(due, submitting=submitting))
        trains = any(job.stage == "train" for job in due)
        if trains and self._plan.study.tracking.mlflow:
            # It ends when its input closes, so it cannot outlive Snakemake.
            command = ["tomflow", "step", "watch", "--log", "logs/watch.log"]
            self._watcher = subprocess.Popen(command, stdin=subprocess.PIPE)

    def finish(self, *, succeeded: bool) -> None:
        if self._watcher:
            with suppress(subprocess.TimeoutExpired):
                self._watcher.communicate(timeout=60)
            self._watcher.kill()
        if self._server:
            fork_server.stop(self._server)
        if not succeeded:
            terminal.say("The study is not complete. `tomflow status` names what failed, with its log.")
        with suppress(TomflowError):
            if not slurm.queued():
                layout.SUBMITTED.unlink(missing_ok=True)

    def _await_earlier_jobs(self) -> None:
        """The jobs of a Snakemake that was killed go on. Starting them again would double them."""
        jobs, told = self._plan.jobs.values(), None
        while True:
            queue = slurm.queued()
            for entry in queue:
                if dead_end(entry) and any(map(entry.makes, jobs)):
                    slurm.cancel(entry.slurm_id)
            busy = [job.id for job in jobs if locks.is_held(locks.of_job(job)) or any(q.makes(job) for q in queue)]
            busy += [entry.group for entry in queue if entry.group]
            if not busy:
                break
            if busy != told:
                print(f"Waiting for the jobs of an earlier run: {', '.join(busy)}", file=sys.stderr, flush=True)
                told = busy
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        if not queue:
            shutil.rmtree(layout.MARKERS, ignore_errors=True)

    def _stamp(self) -> None:
        """Tell DVC which study is planned. It cannot see a changed model folder or an upgraded tomflow by itself."""
        for folder in (layout.RESULTS / stage for stage in layout.STAGES):
            folder.mkdir(parents=True, exist_ok=True)
            if any(job.directory.is_relative_to(folder) for job in self._plan.jobs.values()):
                (folder / _PLACEHOLDER).unlink(missing_ok=True)
            elif not any(folder.iterdir()):
                (folder / _PLACEHOLDER).touch()
        text = json.dumps({"format": 1, "report": self._plan.page.fingerprint}) + "\n"
        if not layout.STAMP.exists() or layout.STAMP.read_text() != text:
            write_atomically(layout.STAMP, text)
