"""Following Snakemake as it runs a study: progress in place of its chatter, and the summary at the end."""

import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from snakemake.logging import logger
from snakemake.settings.enums import Quietness
from snakemake_interface_executor_plugins.settings import ExecMode
from snakemake_interface_logger_plugins.common import LogEvent

from tomflow.commands.progress.chatter import is_chatter
from tomflow.commands.progress.screen import can_redraw
from tomflow.commands.progress.watching import Watch, is_users
from tomflow.runtime import terminal
from tomflow_core.errors import TomflowError

_SETTING = "TOMFLOW_PROGRESS"
_STYLES = ("live", "plain", "off")
_WHOLE_STUDY = {"all", "report"}
"""The rules after which the summary is printed."""


def follow(workflow: Any) -> None:
    """Snakemake calls no hook if it has nothing to do, and a study's own hooks replace tomflow's. So this wraps its
    `execute`, which --dag, --lint and --summary never call."""
    settings = workflow.output_settings
    if workflow.exec_mode != ExecMode.DEFAULT or settings.dryrun or Quietness.ALL in (settings.quiet or ()):
        return
    if (style := os.environ.get(_SETTING) or "live") not in _STYLES:
        terminal.say(f"{_SETTING} is {style}, but must be one of {', '.join(_STYLES)}.")
        raise SystemExit(2)
    # A logger plugin may have taken this handler's place.
    stream = next((handler for handler in logger.handlers if handler.name == "DefaultStreamHandler"), None)
    follower = None
    if stream and style != "off" and not (settings.verbose or settings.debug_dag or settings.printshellcmds):
        follower = _Follower(workflow, stream, live=style == "live" and can_redraw())
    workflow.execute = partial(_execute, workflow, workflow.execute, follower)


class _Follower(logging.Filter):
    """It filters only what goes to the terminal, so Snakemake's log file stays whole."""

    def __init__(self, workflow: Any, stream: logging.Handler, *, live: bool) -> None:
        self._workflow, self._live = workflow, live
        self._watch: Watch | None = None
        self._users_jobs: set[int] = set()
        self._others: list[Any] = stream.filters
        stream.filters = [self]  # It asks Snakemake's own, which would else keep some events from it.

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_STARTED:
            self._on_start()
        ends_users_job = event == LogEvent.JOB_FINISHED and getattr(record, "job_id", None) in self._users_jobs
        ends_all = event == LogEvent.PROGRESS and vars(record)["done"] == vars(record)["total"]
        shown = (ends_users_job or not is_chatter(record)) and all(each.filter(record) for each in self._others)
        if self._watch and (shown or ends_all):
            self._watch.make_room()
        return shown

    def close(self, *, succeeded: bool) -> None:
        if self._watch:
            self._watch.stop()
            if not succeeded:
                for line in self._watch.failures():
                    terminal.say(line)
                terminal.say(
                    f"Snakemake's log: {', '.join(map(os.path.relpath, self._workflow.logger_manager.get_logfile()))}"
                )
        os.environ.pop(terminal.FOLLOWED, None)

    def _on_start(self) -> None:
        """This comes before any of the jobs that are starting has written a line."""
        if not self._watch:
            os.environ[terminal.FOLLOWED] = "live" if self._live else "plain"
            self._watch = Watch(self._workflow, live=self._live)
        if own := [job for job in self._watch.running() if is_users(job)]:
            self._users_jobs.update(job.jobid for job in own)
            self._watch.make_room()


def _execute(workflow: Any, execute: Callable[..., Any], follower: _Follower | None, *args: Any, **kwargs: Any) -> Any:
    succeeded = False
    try:
        outcome = execute(*args, **kwargs)
        succeeded = True
    finally:
        if follower:
            follower.close(succeeded=succeeded)
    if _ends_with_summary(workflow):
        from tomflow.commands.summary import print_summary  # It is slow to import, and most calls do not need it.

        terminal.say("")
        try:
            print_summary(Path())
        except TomflowError as error:
            terminal.say(f"WARNING: the summary cannot be shown. {error}")
        sys.stdout.flush()
    return outcome


def _ends_with_summary(workflow: Any) -> bool:
    if workflow.dryrun or workflow.touch or workflow.remote_execution_settings.immediate_submit:
        return False
    asked = {job.rule.name for job in workflow.dag.targetjobs}
    return bool(asked & _WHOLE_STUDY) and not any(workflow.dag.needrun_jobs()) and not _dvc_prints_it()


def _dvc_prints_it() -> bool:
    """A dvc.yaml that an earlier release wrote has no stage for that."""
    if "DVC_STAGE" in os.environ:
        with suppress(OSError, YAMLError, KeyError, TypeError):
            return "summary" in YAML(typ="safe").load(Path("dvc.yaml"))["stages"]
    return False
