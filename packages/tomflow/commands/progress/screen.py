"""Showing a run's progress: redrawn on a terminal, and in few lines anywhere else."""

import os
import textwrap
from contextlib import suppress
from dataclasses import dataclass

from tomflow.commands.progress.work import stage_line
from tomflow.runtime import terminal
from tomflow.runtime.layout import Stage

_MOST_JOBS = 8
_BAR = 20
_FIRST_PAUSE = 15
_LONGEST_PAUSE = 600
"""Seconds between plain lines on the work under way. Between these two, they are a tenth of the run so far."""


@dataclass(frozen=True)
class View:
    seconds: float
    """Since the run began."""
    stages: dict[Stage, tuple[int, int]]
    """How many jobs are done, of how many."""
    work: list[str]
    asides: list[str]
    """How many jobs wait, and how many have failed."""
    time_left: str


class Screen:
    def __init__(self, study: str, first: View, *, live: bool) -> None:
        self._study, self._live = study, live
        self._stages, self._told = first.stages, first.seconds
        self._drawn = False
        if left := [f"{stage} {total - done}" for stage, (done, total) in first.stages.items() if done < total]:
            self._opening = f"{study}: jobs left in each stage: {', '.join(left)}."
        else:
            self._opening = ""

    def show(self, view: View, *, alone: bool = True) -> None:
        """`alone` says that nothing else writes to the terminal without erasing the display first."""
        drawing = self._live and alone and _is_in_foreground()
        if self._opening and not drawing:
            terminal.say(self._opening)
        self._opening = ""
        self.tell_of_stages(view)
        if drawing:
            self._draw(view)
            return
        self.erase()
        parts = [f"{part}." for part in (*_some(view.work, 3), *view.asides)]  # Between two jobs there are none.
        if parts and view.seconds - self._told >= min(max(_FIRST_PAUSE, view.seconds / 10), _LONGEST_PAUSE):
            self._told = view.seconds
            terminal.say(f"[{_clock(view.seconds)}] {' '.join(parts)} {view.time_left}")

    def tell_of_stages(self, view: View) -> None:
        for stage, (done, total) in view.stages.items():
            if self._stages[stage][0] < done == total:
                terminal.say(f"[{_clock(view.seconds)}] The stage {stage} is done ({total} job{'s' * (total != 1)}).")
        self._stages = view.stages

    def erase(self) -> None:
        if self._drawn:
            self._drawn = False
            _write(terminal.ERASE_BELOW)

    def _draw(self, view: View) -> None:
        """In one write, which ends where it began. No line may wrap, or the cursor would not come back there."""
        columns, rows = os.get_terminal_size(2)
        width, height = max((columns or 80) - 1, 1), max((rows or 24) - 2, 1)
        head = [f"{self._study}: running for {_clock(view.seconds)}"]
        for stage, (done, total) in view.stages.items():
            filled = _BAR * done // total
            head.append(f"{stage_line(stage, done, total):<24} [{'#' * filled}{'.' * (_BAR - filled)}]")
        tail = [*view.asides, *textwrap.wrap(view.time_left, width)]
        for most in range(_MOST_JOBS, 0, -1):
            lines = [*head, *(part for line in _some(view.work, most) for part in textwrap.wrap(line, width)), *tail]
            if len(lines) <= height:
                break
        lines, self._drawn = lines[-height:], True
        text = "".join(f"\r\n{line[:width]}" for line in lines)
        _write(f"{terminal.ERASE_BELOW}{text}\x1b[{len(lines)}A\r")


def can_redraw() -> bool:
    return os.isatty(2) and os.environ.get("TERM") != "dumb"


def _is_in_foreground() -> bool:
    """A run that was sent to the background must not draw over what the user types."""
    with suppress(OSError):
        return os.tcgetpgrp(2) == os.getpgrp()
    return False


def _write(text: str) -> None:
    with suppress(OSError):
        os.write(2, text.encode(errors="replace"))


def _some(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], f"{len(lines) - most} more jobs are under way"]


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
