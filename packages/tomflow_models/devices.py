"""Whether this machine has what a job on a GPU needs, and whom to ask for what if it has not."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import Field

from tomflow_core.records import Record
from tomflow_models import inspection
from tomflow_models.vllm_environment import ask_vllm

_OLDEST_DRIVERS = {"11": 450, "12": 525, "13": 580}
"""By major version of CUDA, from NVIDIA's table of minor version compatibility."""
TESTED_DRIVER = _OLDEST_DRIVERS["13"]
"""The oldest for the pinned torch and vLLM."""
_LOADED_DRIVER = Path("/sys/module/nvidia/version")


def was_given_gpus() -> bool:
    """Whether this process is part of a SLURM job that holds a GPU. The first two are lists of numbers from 0."""
    listed = os.environ.get("SLURM_STEP_GPUS") or os.environ.get("SLURM_JOB_GPUS")
    return bool(listed) or os.environ.get("SLURM_GPUS_ON_NODE", "0") not in ("", "0")


def driver_version() -> str | None:
    """NVIDIA's, if this machine has one."""
    with suppress(OSError, subprocess.SubprocessError):
        query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
        said = subprocess.run(query, capture_output=True, text=True, timeout=30, check=True).stdout
        if version := re.match(r"\d+[.\d]*", said):
            return version[0]
    with suppress(OSError):
        return _LOADED_DRIVER.read_text().strip()
    return None


def oldest_driver(cuda: str | None) -> int | None:
    return _OLDEST_DRIVERS.get((cuda or "").partition(".")[0])


class Gpus(Record):
    """As one build of torch sees them."""

    owner: str
    torch: str
    cuda: str | None
    rocm: str | None
    cards: list[str] = Field(default_factory=list)
    error: str = ""

    @classmethod
    def seen(cls, *, vllm: bool) -> Self:
        found = ask_vllm(inspection.gpus) if vllm else inspection.gpus()
        return cls(owner="vLLM's torch" if vllm else "torch", **found)

    @property
    def is_cpu_build(self) -> bool:
        return not (self.cuda or self.rocm)

    def why_none(self, driver: str | None) -> str:
        sees, oldest = f"{self.owner} {self.torch} sees no GPU", oldest_driver(self.cuda)
        if self.is_cpu_build:
            return f"{sees}, since it is built for CPUs only. Install its build for GPUs, which PyPI has for Linux."
        if self.cuda and not driver:
            return (
                f"{sees}, and the node shows no NVIDIA driver. Check the partition in slurm/site.yaml, or ask the "
                f"administrators for nodes with driver {oldest or TESTED_DRIVER} or later."
            )
        if oldest and driver and int(driver.partition(".")[0]) < oldest:
            return (
                f"{sees}. It is built for CUDA {self.cuda}, which needs NVIDIA's driver {oldest} or later, and the "
                f"node has {driver}. Ask the administrators for that driver, or for NVIDIA's cuda-compat package, "
                "or install a build for an older CUDA."
            )
        if "no kernel image" in self.error:
            return (
                f"{self.owner} {self.torch} has no code for this kind of GPU. CUDA 13 leaves out the V100 and older "
                "cards. Ask the administrators which nodes have newer ones, and set `gpu_type` in slurm/site.yaml."
            )
        return (
            f"{sees} that it can use ({self.error}). CUDA_VISIBLE_DEVICES is "
            f"{os.environ.get('CUDA_VISIBLE_DEVICES', 'not set') or 'empty'}. Unless your setup script changes that, "
            "ask the administrators to look at the node."
        )


class Compiler(Record):
    """What Triton builds its launchers with, the first time that a kernel runs."""

    command: str | None
    headers: str
    python: str
    error: str = ""

    @classmethod
    def seen(cls, *, vllm: bool) -> Self:
        return cls(**(ask_vllm(inspection.compiler) if vllm else inspection.compiler()))

    @property
    def problem(self) -> str | None:
        if not self.error:
            return None
        if "Python.h" in self.error:
            return (
                f"Triton needs Python's headers, and {self.headers} has no Python.h. Ask the administrators for "
                f"python{self.python}-dev or python{self.python}-devel on the GPU nodes, or make the environment "
                "with a Python that brings its headers, as conda's and uv's do."
            )
        return (
            f"Triton needs a C compiler that works ({self.error}). Ask the administrators for gcc on the GPU nodes, "
            "or load it in the `setup` script of slurm/site.yaml."
        )
