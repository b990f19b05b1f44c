"""`tomflow ui`: MLflow's server on the study's own store."""

import errno
import os
import socket
import sys
from contextlib import suppress

from tomflow.runtime import layout, locks, mlflow_store
from tomflow.runtime.graph import Plan
from tomflow.runtime.planning import load_plan
from tomflow.runtime.publication import is_tracked
from tomflow_core.errors import TomflowError

_HOST = "127.0.0.1"
_PORTS_TO_TRY = 20


def serve_ui(port: int) -> None:
    if os.environ.get("MLFLOW_TRACKING_URI"):
        raise TomflowError("MLFLOW_TRACKING_URI is set, so the study is tracked there. Open that server, or unset it.")
    _require_free(port)
    plan = _updated_store()
    print(f"MLflow: {address_of(port, mlflow_store.experiment_of(plan.study.name if plan else None))}", file=sys.stderr)
    print("It takes a few seconds to start. Ctrl-C stops it.", file=sys.stderr, flush=True)
    store = ["--backend-store-uri", f"sqlite:///{layout.MLFLOW_STORE}"]
    # The server's own lines would bury the address, and give another that opens on traces.
    address = ["--host", _HOST, "--port", str(port), "--workers", "1", "--uvicorn-opts", "--log-level warning"]
    # MLflow's runner for background jobs takes gigabytes, and browsing needs none.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *store, *address])


def address_of(port: int, experiment: int | None) -> str:
    """Without its `workflowType`, the page is the one for traces, of which a study has none."""
    page = "experiments" if experiment is None else f"experiments/{experiment}/runs"
    return f"http://{_HOST}:{port}/#/{page}?workflowType=machine_learning"


def _updated_store() -> Plan | None:
    """A store that is there can be browsed whatever has become of params.yaml."""
    mlflow_store.follow_the_folder()
    has_store, plan = layout.MLFLOW_STORE.exists(), None
    try:
        plan = load_plan()
        if not has_store and plan.pending():
            raise TomflowError("MLflow has nothing of this study yet. Run `snakemake all`, or `dvc pull`.")
        if not has_store or not (plan.pending() or locks.is_held(locks.RUN) or is_tracked(plan)):
            from tomflow.steps.report.track import sync_study

            print("Bringing MLflow up to date.", file=sys.stderr)
            sync_study(plan, lambda line: print(line, file=sys.stderr))
    except TomflowError as error:
        if not has_store:
            raise
        print(f"WARNING: {error}", file=sys.stderr)
    return plan


def _require_free(port: int) -> None:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        busy = "is in use, perhaps by another `tomflow ui`. Stop that program, or"
        why = busy if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror}). Instead,"
        raise TomflowError(f"Port {port} {why} take a free port: `tomflow ui --port {_free_port(port)}`.") from None


def _free_port(after: int) -> int:
    """One nearby, or else any."""
    for port in range(after + 1, after + _PORTS_TO_TRY):
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)):
            return port
    with socket.create_server((_HOST, 0)) as free:
        return int(free.getsockname()[1])
