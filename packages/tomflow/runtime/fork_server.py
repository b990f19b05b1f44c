"""One process of a run imports what jobs need, and each job on that host is a fork of it.

Importing torch and transformers takes longer than most jobs of a small study. Snakemake still starts a command for each
job. That command only lends its streams, variables and folder to the fork (`handover.py`), and the two end together.
"""

import gc
import json
import multiprocessing
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from tomflow.runtime.graph import Job
from tomflow.runtime.handover import ADDRESS, STARTED, is_own
from tomflow.runtime.programs import SHELL_PREFIX
from tomflow_models.device_files import has_gpu

_SWITCH = "TOMFLOW_FORK"
_LOG = Path("logs/fork-server.log")
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_IDLE_THREADS = ("jemalloc_bg_thd", "polars-ooc-clea")
"""They give back memory, and delete polars' spilled files. No work waits for them."""
_MODEL_LIBRARIES = ["tomflow_models.engine", "tomflow_models.transformers_backend", "peft"]

Imports = dict[str, list[str]]
"""By the kind of a job or the name of a step, the modules to import before the first one is forked."""


def start(imports: Imports) -> subprocess.Popen[bytes] | None:
    """The server ends with its input, and so with this process."""
    if sys.platform != "linux" or os.environ.get(_SWITCH) == "0":  # macOS's libraries do not survive a fork.
        return None
    address = f"tomflow-{uuid.uuid4().hex}"
    _LOG.parent.mkdir(exist_ok=True)
    with socket.socket(socket.AF_UNIX) as listener, _LOG.open("w") as log:
        # Bound here, so that a job which comes before the server is ready waits for it.
        listener.bind(f"\0{address}")
        listener.listen(socket.SOMAXCONN)
        # A setup script must neither wait on the server's input, nor leave a daemon that holds its socket.
        setup = f"{{ {SHELL_PREFIX}}} </dev/null {listener.fileno()}<&-"
        command = f"{setup}; exec tomflow fork-server {listener.fileno()} {shlex.quote(json.dumps(imports))}"
        server = subprocess.Popen(
            ["bash", "-c", command],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            # A pool of threads does not survive a fork, so each job starts its own.
            env=os.environ | dict.fromkeys(_THREADS, "1"),
        )
    os.environ[ADDRESS] = address
    return server


def stop(server: subprocess.Popen[bytes]) -> None:
    server.communicate()
    if server.returncode > 0:
        print(f"WARNING: each job had to import its libraries by itself, which is slow. See {_LOG}.", file=sys.stderr)


def serve(descriptor: int, main: Callable[[], None], imports: Imports) -> None:
    """Run `main` for each command that is handed over. Once its input has closed, it only sees the last ones out."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    listener, jobs = socket.socket(fileno=descriptor), dict[socket.socket, BaseProcess]()
    preload(["tomflow.runtime.console", "tomflow.runtime.runner"])
    try:
        while sys.stdin not in (ready := _wait(jobs, sys.stdin, listener)):
            if listener in ready:
                _fork(listener, main, imports, jobs)
    finally:
        listener.close()
        while jobs:
            _wait(jobs)


def imports_for(due: Iterable[Job], *, submitting: bool) -> Imports:
    """What the jobs that are due on this host share.

    Beside a GPU, torch is left out: some libraries start CUDA as they are imported, and a fork cannot use it then.
    """
    with_models = not submitting and not has_gpu()
    jobs = [job for job in due if job.stays_on_host or with_models]
    users = Counter(job.step.module for job in jobs)
    imports = {job.kind: [job.step.module] for job in jobs if users[job.step.module] > 1}
    if loading := {job.kind: [job.step.module, *_MODEL_LIBRARIES] for job in jobs if job.loads_model}:
        imports |= loading | {"serve": _MODEL_LIBRARIES, "preflight": ["tomflow_models.encoding"]}
    return imports


def preload(modules: Iterable[str]) -> None:
    gc.disable()
    for module in modules:
        import_module(module)
    gc.freeze()  # Else each fork's first collection would copy all of this memory.
    gc.enable()
    # A fork would wait for ever for such a thread. Without a server, each job runs by itself.
    if others := working_threads():
        raise RuntimeError(f"An import has started the threads {others}, so jobs cannot be forked.")


def working_threads() -> list[str]:
    tasks = [task for task in Path("/proc/self/task").iterdir() if task.name != str(threading.get_native_id())]
    return [name for task in tasks if (name := (task / "comm").read_text().strip()) not in _IDLE_THREADS]


def _wait(jobs: dict[socket.socket, BaseProcess], *others: Any) -> list[Any]:
    """Until something is ready. A command whose job has ended is told its exit status."""
    ready = wait([*others, *jobs, *(job.sentinel for job in jobs.values())])
    for client, job in list(jobs.items()):
        if client in ready:  # It says nothing more, so it has been killed.
            job.kill()
        if client in ready or job.sentinel in ready:
            job.join()
            with client, suppress(OSError):
                client.sendall(str(jobs.pop(client).exitcode).encode())
    return ready


def _fork(
    listener: socket.socket, main: Callable[[], None], imports: Imports, jobs: dict[socket.socket, BaseProcess]
) -> None:
    """A command that is hung up on runs by itself, as one in a conda environment must."""
    client, _ = listener.accept()
    streams, request = list[int](), dict[str, Any]()
    try:
        if is_own(client):
            with suppress(OSError, json.JSONDecodeError), client.makefile("rb") as file:  # It may have been killed.
                _, streams, _, _ = socket.recv_fds(client, 1, 3)
                request = json.loads(file.readline())
        if request.get("python") == sys.prefix:
            preload(imports.get(_kind_of(*request["arguments"][1:3]), ()))
            arguments = (request, streams, client, [listener, *jobs], main)
            job = multiprocessing.get_context("fork").Process(target=_become, args=arguments)
            job.start()
            jobs[client] = job
    finally:
        for stream in streams:
            os.close(stream)
        if client not in jobs:
            client.close()


def _kind_of(command: str, target: str = "") -> str:
    if command == "job":
        return Job.id_at(Path(target)).rpartition(".")[2]
    return target if command == "step" else command


def _become(
    request: dict[str, Any],
    streams: list[int],
    client: socket.socket,
    others: list[socket.socket],
    main: Callable[[], None],
) -> None:
    """Take the place of the command."""
    for inherited in others:
        inherited.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = os.fdopen(0, closefd=False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        client.sendall(STARTED)
    except BrokenPipeError:  # It was interrupted while the server imported.
        return
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["variables"])
    sys.argv, tempfile.tempdir = request["arguments"], None
    if (threads := int(os.environ.get(_THREADS[0], 1))) > 1:
        _use_threads(threads)
    main()


def _use_threads(count: int) -> None:
    """The libraries that are loaded have read the variables already."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)
