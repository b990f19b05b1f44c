"""What tomflow asks of SLURM itself. Snakemake's plugin submits the jobs."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Job
from tomflow_core.errors import TomflowError, suggest

_PATIENCE = 120
"""Seconds."""
_REFUSALS = "invalid|unrecognized|ambiguous|argument|mutually exclusive|node configuration|can not be satisfied"


class UnreachableError(TomflowError):
    """SLURM is not installed here, or does not answer."""


@dataclass(frozen=True)
class Status:
    state: str
    reason: str
    """Why it waits."""


@dataclass(frozen=True)
class Queued(Status):
    slurm_id: str
    comment: str

    @property
    def group(self) -> str | None:
        """If it runs several jobs on one loaded model."""
        before, _, group = self.comment.partition("rule_serve_wildcards_")
        return group if group and not before else None

    def makes(self, job: Job) -> bool:
        """The comment holds the rule's wildcards, of which the first may say that the result is private."""
        return self.comment.startswith(f"rule_{job.kind}_wildcards_") and self.comment.endswith(
            f"_{job.name}_{job.fingerprint}"
        )


def statuses(name: str, clusters: Iterable[str] = ()) -> dict[str, Status]:
    """By id, the jobs of one name that SLURM still remembers. Without `--all`, hidden partitions would be left out."""
    where = [f"--clusters={named}"] if (named := ",".join(clusters)) else []
    lines = _ask("squeue", "--me", "--all", "--array", "--states=all", f"--name={name}", *where, "--format=%i|%T|%r")
    return {row[0]: Status(*row[1:]) for line in lines if len(row := line.split("|", 2)) == 3}


def refusal_of(arguments: Iterable[str]) -> str | None:
    """Why sbatch would never take such a job. Nothing is submitted, and a cluster that is only busy is no reason."""
    done = _run("sbatch", "--test-only", *arguments, "--wrap=true")
    if not (done.returncode and re.search(_REFUSALS, done.stderr, re.IGNORECASE)):
        return None
    lines = [re.sub(r"^(sbatch: |error: |allocation failure: )+", "", line) for line in done.stderr.splitlines()]
    return " ".join(f"{line.rstrip('.')}." for line in lines if line and "--help" not in line)


def queued() -> list[Queued]:
    """This folder's unfinished jobs. SLURM is asked only after a run that used it did not succeed: it can be slow."""
    if not layout.SUBMITTED.exists():
        return []
    try:
        rows = [line.split("|", 4) for line in _ask("squeue", "--me", "--all", "--format=%T|%r|%i|%k|%Z")]
    except TomflowError as error:
        raise TomflowError(
            f"An earlier run may have left jobs in the queue. {error} If none is left, delete {layout.SUBMITTED}."
        ) from error
    return [Queued(*row[:4]) for row in rows if Path(row[4]).resolve() == Path.cwd().resolve()]


def submit(script: str, arguments: Iterable[str], variables: Mapping[str, str]) -> str:
    """The job's id."""
    done = _run("sbatch", "--parsable", *arguments, script=script, variables=variables)
    if done.returncode:
        raise TomflowError(" ".join(done.stderr.split()))
    return done.stdout.strip()


def cancel(which: str) -> bool:
    """A job's id, or `--name=` and its name. Whether SLURM took the order."""
    return not _run("scancel", which).returncode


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
    done = _run(*command, "--noheader")
    if done.returncode:
        raise UnreachableError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout.splitlines()


def _run(
    *command: str, script: str = "", variables: Mapping[str, str] = os.environ
) -> subprocess.CompletedProcess[str]:
    # A user's own filters, such as SQUEUE_PARTITION, would make a running job look gone.
    kept = {name: value for name, value in variables.items() if not name.startswith(("SQUEUE_", "SINFO_"))}
    try:
        return subprocess.run(
            command,
            input=script,
            env=kept,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            timeout=_PATIENCE,
        )
    except FileNotFoundError:
        raise UnreachableError(f"{command[0]} is not installed here. Run this on the cluster's login node.") from None
    except subprocess.TimeoutExpired:
        raise UnreachableError(f"{command[0]} gave no answer in {_PATIENCE} seconds.") from None
