"""What tomflow asks of SLURM itself. Snakemake's plugin submits the jobs."""

import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Job
from tomflow_core.errors import TomflowError, suggest


class UnreachableError(TomflowError):
    """SLURM is not installed here, or does not answer."""


@dataclass(frozen=True)
class Queued:
    slurm_id: str
    state: str
    comment: str

    def makes(self, job: Job) -> bool:
        """The comment holds the rule's wildcards, of which the first may say that the result is private."""
        return self.comment.startswith(f"rule_{job.kind}_wildcards_") and self.comment.endswith(
            f"_{job.name}_{job.fingerprint}"
        )


def queued() -> list[Queued]:
    """This folder's unfinished jobs. SLURM is asked only after a run that used it did not succeed: it can be slow."""
    if not layout.SUBMITTED.exists():
        return []
    try:
        rows = [line.split("|", 3) for line in _ask("squeue", "--me", "--format=%i|%T|%k|%Z")]
    except TomflowError as error:
        raise TomflowError(
            f"An earlier run may have left jobs in the queue. {error} If none is left, delete {layout.SUBMITTED}."
        ) from error
    return [Queued(*row[:3]) for row in rows if Path(row[3]).resolve() == Path.cwd().resolve()]


def log_of(job: Job) -> Path | None:
    """SLURM's own log of the job's last attempt. The plugin keeps it unless the job succeeded."""
    logs = Path(f".snakemake/slurm_logs/rule_{job.kind}").glob(f"**/*{job.name}_{job.fingerprint}/*.log")
    return max(logs, key=lambda path: path.stat().st_mtime, default=None)


def time_limit(partition: str | None) -> int | None:
    """The most minutes that a job may ask for in a partition, in a list of them, or in the default one."""
    limits = _partitions()
    names = partition.split(",") if partition else ["*"]
    if partition and (unknown := [name for name in names if name not in limits]):
        known = [name for name in limits if name != "*"]
        raise TomflowError(f"{layout.SITE}: this cluster has no partition {unknown[0]}. {suggest(unknown[0], known)}")
    return min((limit for name in names if (limit := limits.get(name))), default=None)


def minutes(limit: str) -> int | None:
    """Read `[days-][hours:]minutes:seconds`, as sinfo prints it. None if there is no limit."""
    match = re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)
    return match and int(match[1] or 0) * 1440 + int(match[2] or 0) * 60 + int(match[3])


@cache
def _partitions() -> dict[str, int | None]:
    limits = {}
    for name, _, limit in (line.partition("|") for line in _ask("sinfo", "--all", "--format=%P|%l")):
        limits[name.rstrip("*")] = minutes(limit)
        if name.endswith("*"):
            limits["*"] = minutes(limit)
    return limits


def _ask(*command: str) -> list[str]:
    try:
        done = subprocess.run([*command, "--noheader"], capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise UnreachableError(f"{command[0]} is not installed here. Run this on the cluster's login node.") from None
    if done.returncode:
        raise UnreachableError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout.splitlines()
