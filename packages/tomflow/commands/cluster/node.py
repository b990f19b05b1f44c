"""The job's side: each look at the node, in a process of its own, so that a crash or a hang hides no other."""

import fcntl
import json
import multiprocessing
import os
import socket
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from tomflow.commands.cluster.messages import MODEL_CACHE, SETUP_STATUS, Finding, Level, Order
from tomflow.steps.infer.requirements import ALLOW_CPU
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Request
from tomflow_models import devices, inspection
from tomflow_models.settings import Checkpoint, Weights
from tomflow_models.vllm_environment import answer_of_vllm, ask_vllm, vllm_python

Look = Callable[[], tuple[Level, str]]

_QUICK, _IMPORT, _ENGINE = 90, 300, 600
"""The seconds that a look may take."""
_LATENCY = 60
"""The seconds that a new file may take to be seen from another host."""


def looks(order: Order) -> dict[str, tuple[Look, int]]:
    """By subject, with their time limits."""
    files: dict[str, Look] = {"Setup script": partial(_setup, order.setup)} if order.setup else {}
    seen_by = time.monotonic() + _LATENCY
    files |= {subject: partial(_folder, order, subject, seen_by) for subject in order.folders}
    files |= {f"Models in {path}": partial(_readable, path) for path in order.inputs}
    files |= {"Locks": partial(_lock, order.lock, order.host)} if order.lock else {}
    return {subject: (look, _QUICK) for subject, look in files.items()} | {
        "Driver": (_driver, _QUICK),
        "Compiler and headers": (partial(_compiler, order), _QUICK),
        "GPU in torch": (partial(_gpu_in_torch, order), _IMPORT),
        "GPU in vLLM": (partial(_gpu_in_vllm, order), _IMPORT),
        "Engine": (partial(_engine, order), _ENGINE),
    }


def look_at_node(order: Order) -> None:
    Finding(subject="Node", level="ok", text=socket.gethostname()).send()
    for subject, (look, seconds) in looks(order).items():
        look_apart(subject, look, seconds)


def look_apart(subject: str, look: Look, seconds: float) -> None:
    process = multiprocessing.get_context("fork").Process(target=_look, args=(subject, look))
    process.start()
    process.join(seconds)
    if (status := process.exitcode) != 0:
        process.kill()
        what = f"gave no answer in {seconds} seconds" if status is None else f"crashed with status {status}"
        Finding(subject=subject, level="PROBLEM", text=f"The check {what}. Show the administrators the log.").send()


def _look(subject: str, look: Look) -> None:
    try:
        level, text = look()
    except TomflowError as error:
        level, text = "PROBLEM", str(error)
    except Exception as error:
        traceback.print_exc()
        said = str(error).strip().partition("\n")[0]
        level, text = "PROBLEM", f"It failed with {type(error).__name__}: {said}. Show the administrators the log."
    Finding(subject=subject, level=level, text=text).send()


def _setup(script: Path) -> tuple[Level, str]:
    if (status := os.environ.get(SETUP_STATUS, "0")) == "0":
        return "ok", f"{script} ran."
    return "PROBLEM", (
        f"{script} ends with status {status} on the node, which would stop every job. The log has its output. "
        "Ask the administrators which modules the compute nodes have."
    )


def _folder(order: Order, subject: str, seen_by: float) -> tuple[Level, str]:
    folder = order.folders[subject]
    if subject == MODEL_CACHE and (own := _model_cache()) != folder:
        return "PROBLEM", (
            f"It is {folder} on the login node, which downloads the models, but {own} here. Set HF_HUB_CACHE to one "
            "folder that both have, or set TOMFLOW_STORAGE."
        )
    remedy = "Ask the administrators for a file system that login and compute nodes can both write to, and use that."
    while not os.access(folder / f".{order.name}", os.F_OK):
        if time.monotonic() > seen_by:
            return "PROBLEM", f"The node does not see what the login node wrote in {folder}. {remedy}"
        time.sleep(1)
    try:
        with tempfile.NamedTemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"tomflow")
            os.fsync(file.fileno())
    except OSError as error:
        return "PROBLEM", f"The node cannot write to {folder} ({error.strerror}). {remedy}"
    return "ok", f"{folder} is shared and writable."


def _model_cache() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE).absolute()


def _readable(folder: Path) -> tuple[Level, str]:
    if os.access(folder, os.R_OK | os.X_OK):
        return "ok", "The node can read them."
    return "PROBLEM", "The node cannot read them. Ask the administrators which folders compute nodes mount."


def _lock(path: Path, holder: str) -> tuple[Level, str]:
    remedy = (
        "Two jobs could then make one result at once. Ask the administrators to turn on flock across hosts: on Lustre "
        "the mount option `flock`, not `localflock`, and on NFS neither `nolock` nor `local_lock`."
    )
    try:
        with path.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        if holder == socket.gethostname():
            return "WARNING", "They hold, but the job ran on the host that submitted it, so no second host was tried."
        return "ok", f"One that {holder} holds is held here too."
    except FileNotFoundError:
        return "PROBLEM", f"They cannot be tried until the node sees {path.parent}."
    except OSError as error:
        return "PROBLEM", f"The node cannot lock a file in {path.parent} ({error.strerror}). {remedy}"
    return "PROBLEM", f"The node took a lock in {path.parent} that {holder} holds. {remedy}"


def _driver() -> tuple[Level, str]:
    """Only torch can say whether it will do: there are builds for older drivers, and for AMD's cards."""
    version = devices.driver_version()
    if version and int(version.partition(".")[0]) >= devices.TESTED_DRIVER:
        return "ok", f"NVIDIA {version}."
    return "WARNING", (
        f"The node has {f'NVIDIA {version}' if version else 'none by NVIDIA'}. The pinned torch and vLLM need "
        f"{devices.TESTED_DRIVER} or later: ask the administrators for it, unless torch sees the GPU below."
    )


def _compiler(order: Order) -> tuple[Level, str]:
    found = devices.Compiler.seen(vllm=order.uses_vllm and answer_of_vllm(inspection.vllm_is_for_gpus) is not None)
    if not found.problem:
        return "ok", f"{found.command} builds with {found.headers}/Python.h."
    if order.uses_vllm:
        return "PROBLEM", found.problem
    return "WARNING", f"{found.problem} vLLM cannot run without it, and torch needs it for a few operations."


def _gpu_in_torch(order: Order) -> tuple[Level, str]:
    return _gpus(devices.Gpus.seen(vllm=False), order.gpus, needed=order.needs_torch)


def _gpu_in_vllm(order: Order) -> tuple[Level, str]:
    try:
        vllm_python()
    except TomflowError:
        if order.uses_vllm:
            raise
        return "ok", "vLLM is not installed, and this study does not use it."
    try:
        level, text = _gpus(devices.Gpus.seen(vllm=True), order.gpus, needed=order.uses_vllm)
        platform = ask_vllm(inspection.vllm_platform)
    except TomflowError as error:
        return _failure(needed=order.uses_vllm), str(error)
    if level == "ok" and platform["device"] in ("", "cpu"):
        level = _failure(needed=order.uses_vllm)
        text += " Install vLLM's build for GPUs with `make vllm`, or ask the administrators why nvidia-smi fails."
    unused = "" if order.uses_vllm else " This study does not use it."
    return level, f"vLLM {platform['version']} chooses the device {platform['device'] or '(none)'}. {text}{unused}"


def _gpus(found: devices.Gpus, asked: int, *, needed: bool) -> tuple[Level, str]:
    if not found.cards:
        return _failure(needed=needed and os.environ.get(ALLOW_CPU) != "1"), found.why_none(devices.driver_version())
    sees = f"{found.owner} {found.torch} computes on {', '.join(found.cards)}."
    if len(found.cards) < asked:
        remedy = "Unless your setup script sets CUDA_VISIBLE_DEVICES, ask the administrators how to get them all."
        return _failure(needed=needed), f"{sees} The job asked for {asked}. {remedy}"
    return "ok", sees


def _failure(*, needed: bool) -> Level:
    return "PROBLEM" if needed else "WARNING"


def _engine(order: Order) -> tuple[Level, str]:
    import torch

    from tomflow_models.engine import LocalEngine
    from tomflow_models.tiny import build_tiny_model

    spec = order.engine
    on_gpu = ask_vllm(inspection.vllm_is_for_gpus) if order.uses_vllm else torch.cuda.is_available()
    # A study that needs this is refused elsewhere. One without adapters may well be in float32.
    dtype = "float16" if order.uses_vllm and on_gpu and spec.dtype == "float32" else spec.dtype
    requests = [
        Request(request_id="choice", mode="choice", prompt="Where is it?", candidates=[" box", " basket"]),
        Request(request_id="generate", mode="generate", prompt="Where is it?", max_tokens=4),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        base, adapter = (Weights(Path(scratch, name), digest(name)) for name in ("model", "adapter"))
        build_tiny_model(base.path)
        _write_adapter(base.path, adapter.path)
        checkpoint = Checkpoint(base, adapter, dtype=dtype, quantization=spec.quantization)
        # The engine itself refuses an adapter that changes nothing, and a log-probability that is not finite.
        with closing(LocalEngine(checkpoint, spec.inference)) as engine:
            try:
                list(engine.answer(requests))
            except TomflowError as error:
                return "PROBLEM", f"{error} If nothing above explains it, show the administrators the log."
    how = f"{spec.inference.engine} in {' and '.join(filter(None, (dtype, spec.quantization)))}"
    text = f"The tiny model with an adapter scored and wrote through {how}"
    return ("ok", f"{text}, on the GPU.") if on_gpu else ("WARNING", f"{text}, but on the CPU.")


def _write_adapter(model: Path, folder: Path, rank: int = 8) -> None:
    """A random one for every linear layer, as peft would save it. Importing peft would take longer than the check."""
    import numpy as np
    from safetensors.numpy import save_file

    from tomflow_models.adapter_files import weight_shapes

    shapes = {name.removesuffix(".weight"): shape for name, shape in weight_shapes(model).items() if "_proj" in name}
    random, matrices = np.random.default_rng(0), {}
    for name, (outputs, inputs) in shapes.items():
        for half, shape in (("A", (rank, inputs)), ("B", (outputs, rank))):
            matrices[f"base_model.model.{name}.lora_{half}.weight"] = random.normal(0, 0.1, shape).astype(np.float32)
    targets = sorted({name.rpartition(".")[2] for name in shapes})
    config = {"peft_type": "LORA", "task_type": "CAUSAL_LM", "r": rank, "lora_alpha": rank, "target_modules": targets}
    folder.mkdir()
    (folder / "adapter_config.json").write_text(json.dumps(config))
    save_file(matrices, folder / "adapter_model.safetensors")
