import errno
import os

import pytest

from tomflow.runtime import layout, notes
from tomflow.runtime.endings import (
    FAILED,
    GONE,
    dead_end,
    ending_of,
    is_machine_fault,
    needs_a_person,
    refused_submission,
)
from tomflow.runtime.notes import Note
from tomflow.runtime.slurm import Status

WORKING = Note(failed=False, message="3/10", log="log")
REFUSED = Note(failed=True, message="It sees no GPU.", log="log")
UNLUCKY = Note(failed=True, message="NCCL error", log="log", may_pass=True)
STOPPED = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***\n"


@pytest.mark.parametrize(
    ("state", "log", "left", "kind"),
    [
        *((state, "", [REFUSED], "interrupted") for state in ("TIMEOUT", "PREEMPTED", "CANCELLED", "NODE_FAIL")),
        (GONE, "", [], "interrupted"),
        (GONE, "", [WORKING], "interrupted"),
        (GONE, STOPPED + FAILED, [REFUSED], "interrupted"),
        (GONE, FAILED, [REFUSED], "failed"),
        (GONE, FAILED, [WORKING], "crashed"),
        ("FAILED", FAILED, [REFUSED], "failed"),
        ("FAILED", FAILED, [UNLUCKY], "crashed"),
        ("FAILED", FAILED, [REFUSED, WORKING], "crashed"),
        ("FAILED", "srun: error: n1: task 0: Killed\n" + FAILED, [], "crashed"),
        ("FAILED", "module: command not found\n" + FAILED, [], "failed"),
        ("FAILED", "", [], "failed"),
        ("DEADLINE", "", [], "failed"),
        ("OUT_OF_MEMORY", "", [WORKING], "failed"),
        ("FAILED", "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.0.", [WORKING], "failed"),
        (GONE, "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.", [WORKING], "failed"),
        ("CANCELLED", "slurmstepd: error: Exceeded job memory limit\n" + STOPPED, [WORKING], "failed"),
    ],
)
def test_what_an_ending_says_of_another_try(state, log, left, kind):
    assert ending_of(state, log, left).kind == kind


@pytest.mark.parametrize(
    ("state", "reason", "action"),
    [
        ("PENDING", "QOSMaxWallDurationPerJobLimit", "failed"),
        ("PENDING", "AssocMaxGRESPerJob", "failed"),
        ("PENDING", "QOSMinGRES", "failed"),
        ("PENDING", "launch failed requeued held", "crashed"),
        ("SPECIAL_EXIT", "job requeued in special exit state", "crashed"),
        ("PENDING", "JobHeldAdmin", "warn"),
        ("REQUEUE_HOLD", "job requeued in held state", "warn"),
        *(
            ("PENDING", why, None)
            for why in ("Priority", "QOSMaxGRESPerUser", "QOSMaxJobsPerUserLimit", "AssocGrpGRES")
        ),
        ("RUNNING", "None", None),
        ("SUSPENDED", "None", None),
    ],
)
def test_only_a_job_that_can_never_start_is_taken_from_the_queue(state, reason, action):
    status = Status(state, reason)
    ending = dead_end(status)
    assert (ending.kind if ending else "warn" if needs_a_person(status) else None) == action


def test_a_submission_is_repeated_only_if_slurm_did_not_answer():
    assert refused_submission("sbatch: error: Socket timed out on send/recv operation").kind == "interrupted"
    assert refused_submission("sbatch: error: Invalid qos specification").kind == "failed"


def test_a_full_disk_or_card_is_no_fault_of_the_machine():
    assert is_machine_fault(OSError(errno.ESTALE, os.strerror(errno.ESTALE)))
    assert not is_machine_fault(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
    assert not is_machine_fault(RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB"))


def test_a_failure_that_cannot_be_noted_does_not_look_like_a_kill(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(layout, "NOTES", tmp_path)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    notes.write_note("job", WORKING)
    assert (list(notes.notes_of("7")), notes.notes_of("8")) == (["job"], {})
    monkeypatch.setattr(notes, "write_atomically", full)
    notes.write_note("job", REFUSED)
    assert notes.notes_of("7") == {}
