"""The schema of slurm/site.yaml: all that a study knows of its cluster. None of it is part of a fingerprint."""

from pydantic import Field

from tomflow_core.settings import Settings


class Request(Settings):
    """What a job asks for. What a model's request leaves out is taken from `gpu_jobs`."""

    partition: str | None = None
    cpus: int | None = Field(None, ge=1)
    memory_gb: int | None = Field(None, ge=1)
    minutes: int | None = Field(None, ge=1)


class GpuRequest(Request):
    gpu_type: str | None = None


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
