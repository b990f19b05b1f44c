"""Finding and questioning the Python that has vLLM, whose requirements conflict with tomflow's own."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from inspect import getsource
from pathlib import Path
from typing import Any, TypeVar

from tomflow_core.errors import TomflowError

T = TypeVar("T")

_PATIENCE = 600
"""In seconds. A cluster's file system can take minutes over the first import of torch."""


def vllm_python() -> Path:
    """`TOMFLOW_VLLM_PYTHON`, else the job's conda environment, else the one beside this whose name ends in `-vllm`."""
    conda = os.environ.get("TOMFLOW_CODE") and os.environ.get("CONDA_PREFIX")
    python = Path(os.environ.get("TOMFLOW_VLLM_PYTHON") or f"{conda or f'{sys.prefix}-vllm'}/bin/python")
    probe = "import importlib.util, sys; sys.exit(importlib.util.find_spec('vllm') is None)"
    if not os.access(python, os.X_OK) or subprocess.run([python, "-P", "-c", probe], check=False).returncode:
        raise TomflowError(
            f"`engine: vllm` needs vLLM in an environment of its own, and {python} does not have it. "
            "Run `make vllm` in the tomflow checkout, or set TOMFLOW_VLLM_PYTHON to a Python that has vLLM."
        )
    return python


def ask_vllm(question: Callable[..., T], *arguments: Any) -> T:
    """Call a function of `inspection` in vLLM's environment, with the PATH that its worker has."""
    python = vllm_python()
    call = [
        str(python),
        "-P",
        "-c",
        getsource(sys.modules[question.__module__]),
        question.__name__,
        json.dumps(arguments),
    ]
    variables = os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ.get('PATH', '')}"}
    try:
        done = subprocess.run(
            call, env=variables, input="", capture_output=True, text=True, timeout=_PATIENCE, check=False
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"vLLM's Python, {python}, gave no answer in {_PATIENCE} seconds.") from None
    if not done.stdout:
        said = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise TomflowError(f"vLLM's Python, {python}, does not work here ({said}). Run `make vllm` again.")
    answer: T = json.loads(done.stdout)
    return answer


def answer_of_vllm(question: Callable[..., T], *arguments: Any) -> T | None:
    """None if vLLM is missing or cannot say. That it fails on a login node is no reason to refuse a model."""
    with suppress(TomflowError, TimeoutError):
        return ask_vllm(question, *arguments)
    return None
