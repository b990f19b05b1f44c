"""The latest estimate of a run's time left, and its wording."""

import time
from collections.abc import Iterable
from contextlib import suppress

from pydantic import ValidationError

from tomflow.runtime import layout
from tomflow.runtime.graph import Job
from tomflow.runtime.layout import Stage
from tomflow_core.records import Record

LONGEST_PAUSE = 60
"""Seconds between two estimates. One that is several times as old is not shown."""
_ONLY_SHORT_JOBS = "Time left: not estimated, since no job that is left in this run uses a model."


class Schedule(Record):
    """What a run has set out to do."""

    due: set[str]
    """The ids of its jobs."""
    slots: int
    """How many jobs may hold a model at once."""
    queues: bool
    """Its jobs are submitted to a cluster."""
    began: float
    """In seconds since the epoch."""


class TimeLeft(Record):
    format: int = 1
    seconds: tuple[float, float] | None
    """The bounds for the jobs whose speed has been measured. None if there is no such job."""
    untimed: int
    """How many other jobs have yet to run a model."""
    until: Stage | None = None
    """The last stage of a run that leaves part of the study undone."""
    earlier_hardware: list[str]
    """Where the jobs ran that it rests on, if they are from earlier runs."""
    queues: bool
    written: float


def current_time_left(unfinished: Iterable[Job]) -> str:
    """Of the active run."""
    return time_left_line(_latest()) if has_long_jobs(unfinished) else _ONLY_SHORT_JOBS


def has_long_jobs(jobs: Iterable[Job]) -> bool:
    return any(job.step.needs != "host" for job in jobs)


def _latest() -> TimeLeft | None:
    with suppress(OSError, ValidationError):
        left = TimeLeft.model_validate_json(layout.TIME_LEFT.read_bytes())
        return left if time.time() < left.written + 3 * LONGEST_PAUSE else None
    return None


def time_left_line(left: TimeLeft | None) -> str:
    if left and not (left.seconds or left.untimed):
        return _ONLY_SHORT_JOBS
    if not (left and left.seconds) or (left.untimed and left.seconds[0] < 60):
        return "Time left: not known yet."
    low, high = left.seconds
    line = f"Time left{f' to the end of {left.until}' if left.until else ''}: "
    line += f"at least {_spell(low, low)}" if left.untimed else _spell(low, high)
    line += f" (by earlier runs on {' and '.join(left.earlier_hardware)})" if left.earlier_hardware else ""
    line += ", plus any wait in the queue" * left.queues
    if left.untimed:
        return f"{line}. The time of {left.untimed} job{'s' * (left.untimed != 1)} is not known yet."
    return line + ("." if left.until else ", and then the statistics and the report.")


def _spell(low: float, high: float) -> str:
    if high < 60:
        return "under a minute"
    unit, name = (3600, "hour") if high >= 5400 else (60, "minute")
    decimals = 1 if name == "hour" and high < 10 * unit else 0
    amount = " to ".join(dict.fromkeys(f"{round(bound / unit, decimals):,g}" for bound in (low, high)))
    return f"about {amount} {name}{'s' * (amount != '1')}"
