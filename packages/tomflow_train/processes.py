"""Training in one process for each GPU of a machine. The caller's own process is the first of them."""

import multiprocessing
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import torch

from tomflow_core.protocols import Progress
from tomflow_models.loading import require_gpus
from tomflow_train.loop import DivergedError, Trained, train


def train_on(gpus: int, make_trainer: Callable[[], Any], adapter: Path, progress: Progress) -> Trained:
    """As `train`. `make_trainer` is pickled, and called in every process. Without GPUs, they run on the CPU."""
    if gpus == 1:
        return train(make_trainer(), adapter, progress)
    require_gpus(gpus)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    context = multiprocessing.get_context("spawn")
    others = [
        context.Process(target=_follow, args=(rank, gpus, port, make_trainer, adapter), daemon=True)
        for rank in range(1, gpus)
    ]
    for process in others:
        process.start()
        threading.Thread(target=_end_if_it_fails, args=(process,), daemon=True).start()
    _join(0, gpus, port)
    try:
        trained = train(make_trainer(), adapter, progress)
    except DivergedError:
        torch.distributed.destroy_process_group()
        raise
    torch.distributed.destroy_process_group()
    return trained


def _follow(rank: int, count: int, port: int, make_trainer: Callable[[], Any], adapter: Path) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _join(rank, count, port)
    with suppress(DivergedError):  # All see the same loss, and the first decides whether that ends the job.
        train(make_trainer(), adapter, lambda done, total, note="": None)
    torch.distributed.destroy_process_group()


def _join(rank: int, count: int, port: int) -> None:
    """Set what accelerate reads to form the group, as its own launcher would."""
    ranks = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": count, "LOCAL_WORLD_SIZE": count}
    os.environ.update(
        {name: str(value) for name, value in ranks.items()}, MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port)
    )
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    if torch.cuda.is_available():
        torch.cuda.set_device(rank)
    torch.set_num_threads(max(1, torch.get_num_threads() // count))


def _end_if_it_fails(process: BaseProcess) -> None:
    """The others would wait for it for half an hour, and hold their GPUs."""
    process.join()
    time.sleep(5)  # If this process has met the same error, it gets to report it.
    if process.exitcode and threading.main_thread().is_alive():
        print(f"A training process ended with status {process.exitcode}.", file=sys.stderr, flush=True)
        os._exit(1)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    wait([parent.sentinel])
    os._exit(1)
