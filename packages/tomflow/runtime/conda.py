"""Running jobs in the environments that Snakemake builds under `--sdm conda`."""

import os

from tomflow.runtime import bundle, layout
from tomflow.runtime.graph import Job


def specification(*, vllm: bool) -> str:
    """The environment of a job that loads a model. One that answers through vLLM needs only vLLM from it."""
    return str(bundle.ROOT / "envs" / ("vllm.yaml" if vllm else "main.yaml"))


def environment_of(job: Job) -> str | None:
    return specification(vllm=job.uses_vllm) if job.loads_model else None


def lend_code() -> None:
    """Show the environments this installation's packages, and no other library, so that both run the same code."""
    layout.CODE.mkdir(parents=True, exist_ok=True)
    for package in bundle.PACKAGES.glob("tomflow*"):
        link = layout.CODE / package.name
        if link.resolve() != package:
            link.unlink(missing_ok=True)
            link.symlink_to(package)
    os.environ["TOMFLOW_CODE"] = str(layout.CODE.absolute())
