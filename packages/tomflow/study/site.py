"""The schema of slurm/site.yaml: all that a study knows of its cluster. None of it is part of a fingerprint."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from tomflow_core.settings import Settings

_WORD = r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"
_GRES = rf"{_WORD}(:{_WORD}){{0,2}}"
_HAS_A_KEY = {
    "account": "account",
    "partition": "partition",
    "time": "minutes",
    "mem": "memory_gb",
    "cpus-per-task": "cpus",
    "gres": "gres",
    "constraint": "constraint",
    "qos": "qos",
} | dict.fromkeys(("gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket"), "gpu_type` or `gres")
_TOMFLOWS_OWN = (
    "array chdir clusters comment cpus-per-gpu error export help job-name nodes ntasks ntasks-per-gpu ntasks-per-node "
    "output parsable quiet test-only usage version wait wrap"
).split()


def _like(pattern: str, example: str) -> AfterValidator:
    """An empty text takes back what `gpu_jobs` sets."""

    def check(text: str) -> str:
        if text and not re.fullmatch(pattern, text):
            raise ValueError(f"is {text!r}, which SLURM cannot read. Write it like `{example}`.")
        return text

    return AfterValidator(check)


def _free_option(text: str) -> str:
    if not (match := re.fullmatch(r"--([a-z][a-z0-9-]*)(=.+)?", text)) or not text.isprintable():
        raise ValueError(f"is {text!r}. Write each option on its own, as `--name` or `--name=value`.")
    # sbatch takes the beginning of a name for the whole.
    if taken := next((name for name in (*_HAS_A_KEY, *_TOMFLOWS_OWN) if name.startswith(match[1])), None):
        remedy = f"Set `{_HAS_A_KEY[taken]}` instead." if taken in _HAS_A_KEY else "tomflow cannot run with it."
        raise ValueError(f"sets --{taken}. {remedy}")
    return text


class Request(Settings):
    """What a job asks for. What a model's request leaves out is taken from `gpu_jobs`."""

    partition: str | None = None
    cpus: int | None = Field(None, ge=1)
    memory_gb: int | None = Field(None, ge=1)
    minutes: int | None = Field(None, ge=1)
    gres: Annotated[str, _like(rf"{_GRES}(,{_GRES})*", "gpu:a100,scratch:100G")] | None = None
    constraint: Annotated[str, _like(r"[\w.+:,&|*()\[\]-]+", "a100|h100")] | None = None
    qos: Annotated[str, _like(rf"{_WORD}(,{_WORD})*", "normal")] | None = None
    sbatch_options: list[Annotated[str, AfterValidator(_free_option)]] | None = None


class GpuRequest(Request):
    gpu_type: Annotated[str, _like(_WORD, "a100-80gb")] | None = None
    gpu_memory_gb: float | None = Field(None, gt=0)
    """Of one card, for the forecast of `tomflow check`. SLURM is not told."""

    @property
    def gres_gpus(self) -> tuple[str | None, int | None] | None:
        """The type and number of GPUs, if `gres` asks for any."""
        for name, *rest in (entry.split(":") for entry in (self.gres or "").split(",")):
            if name == "gpu":
                count = int(rest.pop()) if rest and rest[-1].isdecimal() else None
                return ":".join(rest) or None, count
        return None


class Site(Settings):
    account: str | None = None
    setup: str | None = None
    """A bash script that is sourced before every job."""
    retries: int = Field(10, ge=0)
    cpu_jobs: Request = Field(default_factory=Request)
    gpu_jobs: GpuRequest = Field(default_factory=GpuRequest)
    models: dict[str, GpuRequest] = Field(default_factory=dict)

    def request(self, model: str | None) -> GpuRequest:
        """The request of a job that loads this model, or none."""
        if model is None:
            return GpuRequest(**self.cpu_jobs.model_dump())
        return self.gpu_jobs.model_copy(update=self.models.get(model, GpuRequest()).model_dump(exclude_none=True))

    @model_validator(mode="after")
    def _one_type_of_gpu(self) -> Self:
        requests = {"gpu_jobs": self.gpu_jobs} | {f"models.{name}": self.request(name) for name in self.models}
        for key, request in requests.items():
            in_gres = request.gres_gpus and request.gres_gpus[0]
            if in_gres and request.gpu_type and in_gres != request.gpu_type:
                raise ValueError(
                    f"{key} has the GPU type {in_gres} in `gres`, and {request.gpu_type} in `gpu_type`. "
                    "Write `gres: gpu`, which takes the type from `gpu_type`."
                )
        return self
