"""Why a submitted job ended without its result, and so whether another try may succeed."""

import errno
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from tomflow.runtime import layout
from tomflow.runtime.notes import Note
from tomflow.runtime.slurm import Status

SUCCEEDED = "tomflow: this job succeeded."
FAILED = "tomflow: this job failed."
"""A job's last line in SLURM's log, which outlasts SLURM's memory of it."""

GONE = "GONE"
"""In the place of a state, for a job that squeue no longer lists."""
_INTERRUPTIONS = {
    "TIMEOUT": "It reached its time limit.",
    "PREEMPTED": "It was preempted.",
    "CANCELLED": "It was cancelled.",
    "NODE_FAIL": "Its node failed.",
    "BOOT_FAIL": "Its node did not start.",
}
ENDED = {*_INTERRUPTIONS, GONE, "COMPLETED", "FAILED", "OUT_OF_MEMORY", "DEADLINE"}

_OUT_OF_MEMORY = r"Detected \d+ oom.kill event|[Ee]xceeded (job |virtual )?memory limit"
_NEVER_STARTS = r"(QOS|Assoc)Max\w+Per(Job|Node)\w*|QOSMin\w+|PartitionTimeLimit|DependencyNeverSatisfied"
_HELD_BY_SLURM = r"JobHoldMaxRequeue|.*failed.requeued.held"
_NEEDS_A_PERSON = (
    r"JobHeld\w+|.*held.state|BadConstraints|Invalid\w+|\w+NotAllowed|Partition(Config|Down|Inactive|NodeLimit)"
)
_MACHINE_FAULTS = (
    *map(os.strerror, (errno.EIO, errno.ESTALE)),
    "uncorrectable ECC error",
    "busy or unavailable",  # CUDA's words for a card that another process has.
    "NCCL error",
    "Connection closed by peer",  # gloo's, when another training process has died.
    "was unexpectedly terminated",  # joblib's.
    "stopped with exit status -9",  # vLLM's process was killed.
)


@dataclass(frozen=True)
class Ending:
    kind: Literal["interrupted", "crashed", "failed"]
    """SLURM stopped it, or its process or its machine broke down, or it would only fail again."""
    reason: str


def is_machine_fault(error: BaseException) -> bool:
    """Libraries report these in words alone."""
    return any(words in str(error) for words in _MACHINE_FAULTS)


def ending_of(state: str, log: str, notes: Collection[Note]) -> Ending:
    """From its last known state, the end of SLURM's log, and the notes of the tomflow jobs that ran in it."""
    if state == "OUT_OF_MEMORY" or re.search(_OUT_OF_MEMORY, log):
        return Ending("failed", f"It ran out of memory. Raise `memory_gb` in {layout.SITE}.")
    if state == "DEADLINE":
        return Ending("failed", f"It cannot end before its deadline. Change `sbatch_options` in {layout.SITE}.")
    # Before the notes: a process that SLURM stops may take that for a failure of its own.
    if state in _INTERRUPTIONS:
        return Ending("interrupted", _INTERRUPTIONS[state])
    failed = state == "FAILED" or FAILED in log
    if state == GONE and (not failed or re.search(r"\*\*\* JOB \S+ ON \S+ CANCELLED AT", log)):
        return Ending("interrupted", "It left the queue without its result.")
    if any(not note.failed for note in notes) or re.search(r"srun: error: .* task \d+: Killed", log):
        return Ending("crashed", "Its process was killed.")
    if note := max(notes, key=lambda note: note.may_pass, default=None):
        return Ending("crashed" if note.may_pass else "failed", note.message)
    return Ending("failed", "It failed. Its log says why.")


def dead_end(status: Status) -> Ending | None:
    """For a job that SLURM would keep in the queue for ever."""
    if status.state == "PENDING" and re.fullmatch(_NEVER_STARTS, status.reason):
        return Ending("failed", f"It can never start: {status.reason}. Change its request in {layout.SITE}.")
    if status.state == "SPECIAL_EXIT" or (status.state == "PENDING" and re.fullmatch(_HELD_BY_SLURM, status.reason)):
        return Ending("crashed", f"SLURM holds it after a failure: {status.reason}.")
    return None


def needs_a_person(status: Status) -> bool:
    """It waits for something that an administrator or the user may yet change."""
    held = status.state in ("REQUEUE_HOLD", "RESV_DEL_HOLD", "STOPPED")
    return held or (status.state == "PENDING" and bool(re.fullmatch(_NEEDS_A_PERSON, status.reason)))


def refused_submission(message: str) -> Ending:
    busy = re.search("Socket timed out|Unable to contact slurm controller|Zero Bytes|temporarily unavailable", message)
    return Ending("interrupted" if busy else "failed", message.partition("\n    sbatch call:")[0].strip())
