"""How far a job has come, and how fast it goes."""

from tomflow_core.records import Record

_SECONDS_FOR_A_RATE = 3
"""Replies come in batches, so a shorter look may see many of them at once."""


class Count(Record):
    done: int
    total: int
    detail: str = ""
    """What is counted, or the latest loss."""
    seconds_each: float | None = None
    """None until it has been measured."""


class Stopwatch:
    """It starts at a job's first count, so that neither loading a model nor what an earlier attempt did is timed."""

    def __init__(self) -> None:
        self._latest: Count | None = None
        self._start = (0, 0.0)

    def count(self, done: int, total: int, detail: str, now: float) -> Count:
        if not self._latest or self._latest.total != total or done <= self._latest.done:  # It counts something new.
            self._start = (done, now)
        units, seconds = done - self._start[0], now - self._start[1]
        each = seconds / units if units and seconds >= _SECONDS_FOR_A_RATE else None
        self._latest = Count(done=done, total=total, detail=detail, seconds_each=each)
        return self._latest
