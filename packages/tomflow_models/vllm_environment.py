"""Finding the Python that has vLLM, whose requirements conflict with tomflow's own."""

import os
import subprocess
import sys
from pathlib import Path

from tomflow_core.errors import TomflowError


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
