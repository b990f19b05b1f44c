"""Handing a job to the run's fork server. Every job imports this module, so it imports little."""

import json
import os
import signal
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

from tomflow.runtime.terminal import say

ADDRESS = "TOMFLOW_SERVER"
"""The variable that names the server's socket."""
COMMANDS = ("job", "serve", "step")
STARTED = b"+"
"""What a fork says once Ctrl-C would reach it. The exit status follows."""


def hand_over() -> int | None:
    """The exit status of this process's command, or None if it has to run the command itself."""
    if not (address := os.environ.get(ADDRESS)) or not set(sys.argv[1:2]) & set(COMMANDS):
        return None
    request = {"python": sys.prefix, "arguments": sys.argv, "folder": str(Path.cwd()), "variables": dict(os.environ)}
    with socket.socket(socket.AF_UNIX) as server, suppress(OSError):
        server.connect(f"\0{address}")
        if is_own(server):
            socket.send_fds(server, [b"\n"], [0, 1, 2])
            server.sendall(json.dumps(request).encode() + b"\n")
            return _status(server)
    return None


def is_own(connection: socket.socket) -> bool:
    """Whether the other end is this user's. Anybody on the host can reach a socket that is no file."""
    _, user, _ = struct.unpack(
        "3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    )
    return bool(user == os.getuid())


def _status(server: socket.socket) -> int | None:
    try:
        if server.recv(1) != STARTED:
            return None
    except KeyboardInterrupt:  # The job has not begun, and now will not.
        return 128 + signal.SIGINT
    while True:
        with suppress(KeyboardInterrupt):  # The job has it too, and the server says when that has ended.
            answer = server.recv(16)
            break
    if not answer:
        say(f"{sys.argv[2]}: the run's fork server was killed, so its outcome is not known.")
        return 1
    if (status := int(answer)) < 0:
        say(f"{sys.argv[2]}: killed by signal {-status}. The system does that if memory runs out.")
    return status if status >= 0 else 128 - status
