"""Submitting the job, and following it until it ends, or until it has had its time and is cancelled."""

import os
import shlex
import signal
import sys
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from tomflow.commands.cluster.messages import SETUP_STATUS, Finding, Order, findings_in
from tomflow.commands.cluster.node import looks
from tomflow.runtime import endings, layout, slurm
from tomflow.runtime.resources import sbatch_arguments
from tomflow_core.errors import TomflowError

MINUTES = 20
"""The job's time limit, if the site's is not lower. A short one gets through the queue sooner."""
_GRACE = 300
"""Seconds for a node to start the job and to clean up after it."""
_LATENCY = 60
"""Seconds for the log's last lines to be seen here."""
_BETWEEN_LOOKS = 2
_END = "tomflow: the check has ended."


def follow(order: Order, resources: Mapping[str, object], wait: float) -> Generator[Finding, None, None]:
    """The job's findings, and one of its own if some are lacking. `wait` is the most minutes in the queue."""
    limit = min(int(str(resources["runtime"] or MINUTES)), MINUTES)
    request = [*_of_profile(), *sbatch_arguments({**resources, "runtime": limit})]
    log = Path("logs", f"{order.name}.log")
    log.parent.mkdir(exist_ok=True)
    print(f"sbatch {shlex.join(request)}", flush=True)
    waiting, seen = list(looks(order)), 0
    with _cancelling(order.name, log):
        try:
            number = _submit(order, request, log, resources["cpus_per_task"])
        except TomflowError as error:
            remedy = f"Correct {layout.SITE}, or ask the administrators which account, partition and GPUs you may use."
            yield _problem(f"SLURM refused it ({error}). {remedy}")
            return
        print(f"It is job {number}, with its log in {log}. Ctrl-C cancels it.", flush=True)
        outcome = ""
        for outcome in _watch(order.name, log, wait, limit):  # noqa: B007
            for finding in findings_in(_read(log))[seen:]:
                seen, waiting = seen + 1, [subject for subject in waiting if subject != finding.subject]
                yield finding
    if waiting:
        yield _problem(f"{outcome} Not checked: {', '.join(waiting) if seen else 'everything'}.")


def _watch(name: str, log: Path, wait: float, limit: int) -> Iterator[str]:
    """At each look, what to say if it was the last. SLURM may hang or forget, so only the clock is sure to end this."""
    deadline, started, outcome = time.monotonic() + wait * 60, False, ""
    while True:
        try:
            status = next(iter(slurm.statuses(name).values()), slurm.Status(endings.GONE, ""))
        except slurm.UnreachableError as error:
            outcome = f"{error} Ask the administrators whether SLURM is down."
        else:
            if status.state in endings.ENDED or _END in _read(log):
                break
            if ending := endings.dead_end(status):
                yield ending.reason
                return
            if status.state != "PENDING" and not started:
                deadline, started = time.monotonic() + limit * 60 + _GRACE, True
            outcome = f"It was still {status.state} after its time limit. Ask the administrators to look at its node."
            if not started:
                outcome = (
                    f"It did not start in {wait:g} minutes ({status.reason}), and is cancelled. Give it longer with "
                    "--wait, or ask the administrators which partition has free GPUs."
                )
        yield outcome
        if time.monotonic() > deadline:
            return
        time.sleep(_BETWEEN_LOOKS)
    deadline = time.monotonic() + (_LATENCY if status.state in ("COMPLETED", "FAILED", endings.GONE) else 0)
    while _END not in _read(log) and time.monotonic() < deadline:
        time.sleep(_BETWEEN_LOOKS)
    yield _ending(status.state, log)


def _ending(state: str, log: Path) -> str:
    if not log.exists() and state != "CANCELLED":
        return (
            f"It ended as {state} and left no log, so the node probably cannot write to {Path.cwd()}. Ask the "
            "administrators for a file system that login and compute nodes share, and put the study there."
        )
    said = [line for line in _read(log).splitlines() if line.strip() and line != _END and not findings_in(line)]
    last = f" Its log ends with: {' / '.join(said[-3:])}" if said else ""
    how = f" as {state}" if state in endings.ENDED - {"COMPLETED"} else ""
    return (
        f"It ended early{how}.{last.rstrip('.')}{last and '.'} If {log} does not explain it, show the administrators."
    )


def _submit(order: Order, request: list[str], log: Path, cpus: object) -> str:
    """The job starts tomflow as a rule does: in a step of its own, offline, after the setup script, and by the PATH."""
    setup = f"source {shlex.quote(str(order.setup))} || export {SETUP_STATUS}=$?; " if order.setup else ""
    inner = f"{setup}exec tomflow check-node {shlex.quote(order.model_dump_json())}"
    step = ["srun", "-n1", "--cpu-bind=q", f"--cpus-per-task={cpus}", "--nodes=1", "bash", "-c", inner]
    script = f"#!/bin/sh\n{shlex.join(step)}\necho '{_END}'\n"
    # Those of an allocation that this runs in would limit the new job's step.
    variables = {k: v for k, v in os.environ.items() if not k.startswith("SLURM_") or k == "SLURM_CONF"}
    variables |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "HF_HUB_OFFLINE": "1"}
    own = ["--export=ALL", "--no-requeue", f"--job-name={order.name}", f"--output={log}"]
    return slurm.submit(script, [*request, *own], variables)


def _of_profile() -> list[str]:
    """What Snakemake's profile adds to each job. The site's own request comes later, and so overrides it."""
    with suppress(OSError, YAMLError):
        profile = YAML(typ="safe").load(layout.SITE.with_name("config.yaml")) or {}
        return [f"--{key}={profile[f'slurm-{key}']}" for key in ("qos", "reservation") if profile.get(f"slurm-{key}")]
    return []


@contextmanager
def _cancelling(name: str, log: Path) -> Iterator[None]:
    """By its name, since Ctrl-C may come before sbatch has given its number."""
    stops = [stop for stop in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(stop) == signal.SIG_DFL]
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    try:
        yield
    finally:
        if _END not in _read(log) and not _cancel(name):
            print(f"The job may be left in the queue. Run `scancel --name={name}`.", file=sys.stderr)
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)


def _cancel(name: str) -> bool:
    with suppress(slurm.UnreachableError):
        return slurm.cancel(f"--name={name}")
    return False


def _read(log: Path) -> str:
    with suppress(OSError):
        return log.read_text(errors="replace")
    return ""


def _problem(text: str) -> Finding:
    return Finding(subject="Job", level="PROBLEM", text=text)
