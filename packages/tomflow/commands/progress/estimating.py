"""Estimating a run's time left, from the speed of the jobs under way and of like jobs that have finished.

It is a process of its own, since measuring the jobs' sizes reads all of the study's data.
"""

import os
import select
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from tomflow.commands import hours
from tomflow.commands.forecast import Forecast
from tomflow.commands.loads import kind_of
from tomflow.commands.progress.time_left import LONGEST_PAUSE, Schedule, TimeLeft
from tomflow.commands.progress.work import stages_of, under_way
from tomflow.runtime import layout, serving
from tomflow.runtime.choices import CHOSEN, settled
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.notes import Note, all_notes
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically

_SECONDS_BETWEEN_ESTIMATES = 3
_SHARE_OF_A_CORE = 0.02
_OVERDUE = 30
"""Seconds by which a job may outlast its estimate, before its time counts as not known."""
_MOST_CALLS = 0.9
"""A count of this share of a job's calls is taken for the whole job. A smaller one may be the first of several."""

Bounds = tuple[float, float]


class _Guess(NamedTuple):
    seconds: Bounds | None = None
    whole: bool = False
    earlier_hardware: str | None = None


def keep_estimating(plan: Plan) -> None:
    """Until standard input closes, so it cannot outlive the run."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    estimator, pause = Estimator(plan, Schedule.model_validate_json(sys.stdin.readline())), 0.0
    while not select.select([sys.stdin], [], [], pause)[0]:
        clock = time.process_time()
        with suppress(TomflowError, OSError):  # A job may be just moving its result into place.
            write_atomically(layout.TIME_LEFT, estimator.estimate(time.time()).model_dump_json())
        pause = min(max(_SECONDS_BETWEEN_ESTIMATES, (time.process_time() - clock) / _SHARE_OF_A_CORE), LONGEST_PAUSE)


class Estimator:
    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        self._plan, self._schedule, self._stages = plan, schedule, stages_of(plan)
        self._left = [job for job in plan.jobs.values() if job.id in schedule.due]
        partial = any(job.id not in schedule.due for job in plan.pending())
        stages = {self._stages[job.id] for job in self._left}
        self._until = max(stages, key=layout.STAGES.index, default=None) if partial else None
        self._forecast: Forecast | None = None
        self._runs: dict[str, list[hours.Run]] = {}
        self._unfinished: int | None = None

    def estimate(self, now: float) -> TimeLeft:
        finished = {job.id for job in self._left if job.manifest.exists()}
        if any(not finished.isdisjoint(job.of_role(CHOSEN).values()) for job in self._left):
            self._plan, self._forecast, self._unfinished = settled(self._plan), None, None
        self._left = [self._plan.jobs[job.id] for job in self._left if job.id not in finished]
        jobs = self._will_run()
        timed = [job for job in jobs if hours.is_timed(job)]
        self._measure()
        notes = {job.id: note for job, note in under_way({job.key: job for job in timed})}
        training = self._training_speeds(notes)
        guesses = {job.id: self._guess(job, notes.get(job.id), training, now) for job in timed}
        seconds = {id_: guess.seconds for id_, guess in guesses.items() if guess.seconds}
        return TimeLeft(
            seconds=span_of(self._plan, jobs, seconds, self._schedule.slots) if seconds else None,
            untimed=sum(not guess.whole for guess in guesses.values()),
            until=self._until,
            earlier_hardware=sorted({each.earlier_hardware for each in guesses.values() if each.earlier_hardware}),
            queues=self._schedule.queues,
            written=now,
        )

    def _will_run(self) -> list[Job]:
        """Without those that have failed in this run, that wait for such a one, or that a group has made."""
        failed = {
            key for key, note in all_notes().items() if note.failed and (note.written or 0) > self._schedule.began
        }
        lost: set[str] = set()
        for job in self._left:
            if job.key in failed or not lost.isdisjoint((*job.inputs.values(), *job.needs)):
                lost.add(job.id)
        return [job for job in self._left if job.id not in lost and not serving.holding(job).exists()]

    def _measure(self) -> None:
        """Sizes are known once the data is there, and each job that finishes adds a speed."""
        if not self._forecast and not any(self._stages[job.id] == "data" for job in self._left):
            self._forecast = Forecast(self._plan, {})
        unfinished = sum(map(hours.is_timed, self._left))
        if self._forecast and unfinished != self._unfinished:
            self._runs, self._unfinished = hours.runs_by_pace(self._forecast), unfinished

    def _training_speeds(self, notes: Mapping[str, Note]) -> dict[str, list[tuple[float, float]]]:
        """By pace, the seconds for loading and for a unit of size. Only in training are the counted steps all alike."""
        speeds = defaultdict(list)
        for id_, note in notes.items():
            if self._forecast and self._stages[id_] == "train" and (count := note.count) and count.seconds_each:
                _, pace, size = hours.measures_of(self._plan, self._plan.jobs[id_], self._forecast)
                loading = max((note.written or 0) - (note.began or 0) - count.done * count.seconds_each, 0)
                if size:
                    speeds[pace].append((loading, count.total * count.seconds_each / size))
        return speeds

    def _guess(
        self, job: Job, note: Note | None, training: Mapping[str, list[tuple[float, float]]], now: float
    ) -> _Guess:
        like = self._by_like_jobs(job, training)
        if not note:
            return like
        like = like._replace(seconds=like.seconds and _after(like.seconds, now - (note.began or now)))
        own = None
        if (count := note.count) and count.seconds_each:
            own = _after(((count.total - count.done) * count.seconds_each,) * 2, now - (note.written or now))
        if own and count and self._is_whole(job, count.total):
            # Some requests take far longer than others, which a like job's time takes in and a rate does not.
            bounds = [*own, *(like.seconds if like.seconds and self._stages[job.id] != "train" else ())]
            return _Guess((min(bounds), max(bounds)), whole=True)
        return like if like.seconds else _Guess(own)

    def _by_like_jobs(self, job: Job, training: Mapping[str, list[tuple[float, float]]]) -> _Guess:
        """Those of this run come first: an earlier one may have had other hardware."""
        if not self._forecast:
            return _Guess()
        model, pace, size = hours.measures_of(self._plan, job, self._forecast)
        if not size:
            return _Guess()
        runs = self._runs.get(pace, [])
        if pace in training:
            seconds = [loading + size * rate for loading, rate in training[pace]]
            return _Guess((min(seconds), max(seconds)), whole=True)
        if recent := [run for run in runs if run.started.timestamp() >= self._schedule.began]:
            return _Guess(hours.seconds_for(size, recent), whole=True)
        if not runs:
            return _Guess()
        card = hours.card_for(self._plan, model, kind_of(job)) if self._schedule.queues else None
        hardware, runs = hours.on_one_hardware(runs, card)
        return _Guess(hours.seconds_for(size, runs), whole=True, earlier_hardware=hardware)

    def _is_whole(self, job: Job, total: int) -> bool:
        if self._stages[job.id] == "train":
            return True
        calls = self._forecast.load(self._plan, job).calls if self._forecast else 0
        return total >= _MOST_CALLS * calls > 0


def span_of(plan: Plan, jobs: list[Job], seconds: Mapping[str, Bounds], slots: int) -> Bounds:
    """No less than the longest chain of jobs that wait for each other, nor than all the work shared among the slots.

    `jobs` has each after its inputs. Those of a group run one after another.
    """

    def span(bound: int) -> float:
        ends: dict[str, float] = {}
        groups: dict[str, float] = {}
        for job in jobs:
            group = plan.served.get(job.id) or ""
            start = max((groups.get(group, 0), *(ends.get(id_, 0) for id_ in (*job.inputs.values(), *job.needs))))
            ends[job.id] = start + seconds.get(job.id, (0, 0))[bound]
            if group:
                groups[group] = ends[job.id]
        shared = sum(each[bound] for id_, each in seconds.items() if not plan.jobs[id_].hosted) / slots
        return max(shared, *ends.values())

    return span(0), span(1)


def _after(seconds: Bounds, elapsed: float) -> Bounds | None:
    low, high = (bound - elapsed for bound in seconds)
    return (max(low, 0), max(high, 0)) if high > -_OVERDUE else None
