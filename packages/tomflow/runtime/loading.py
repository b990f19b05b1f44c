"""The settings with which any job loads or calls a model."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from tomflow.study.schema import Study
from tomflow_core.settings import ADDED, NOT_HASHED, Settings
from tomflow_core.store import Facts, Manifest
from tomflow_models.settings import Api, Dtype, InferenceSettings, Instructed, ModelSettings, PromptFormat, Quantization

ENGINE_VERSION = 1
"""Raise it when an engine's replies change. It also enters the key of every cached call."""

Role = Literal["language_model", "embedder", "entailer"]


class AdapterSpec(Settings):
    """An adapter from elsewhere."""

    kind: Literal["hub", "folder"]
    identity: str
    """The Hub id and revision, or the hash of its files."""
    source: Annotated[str, NOT_HASHED]
    revision: Annotated[str, NOT_HASHED]


class ModelSpec(Settings):
    kind: Literal["hub", "folder", "tiny", "hosted", "scratch"]
    identity: str
    """The Hub id and revision, the hash of a folder's content, or the fingerprint of the job that makes it."""
    source: Annotated[str, NOT_HASHED]
    revision: Annotated[str, NOT_HASHED]
    adapter: Annotated[AdapterSpec | None, ADDED] = None
    config: Annotated[dict[str, Any], NOT_HASHED] = Field(default_factory=dict)
    """Of a model that is yet to be made, the part of its config.json that is known before."""

    @property
    def is_made_here(self) -> bool:
        """Its weights are in its result, and to be had nowhere else."""
        return self.kind in ("tiny", "scratch")


class ModelFacts(Facts):
    resolved: str
    """The weights that its name stood for."""
    adapter: str | None = None
    """The same, of an adapter from elsewhere."""

    @property
    def commit(self) -> str:
        return self.resolved.rpartition("@")[2]

    @property
    def adapter_commit(self) -> str:
        return (self.adapter or "").rpartition("@")[2]

    @property
    def described(self) -> str:
        return f"{self.resolved} with the adapter {self.adapter}" if self.adapter else self.resolved


class Loading(Instructed):
    """How a job loads its model."""

    format: PromptFormat
    dtype: Dtype
    quantization: Annotated[Quantization | None, ADDED] = None
    gpus: Annotated[int, NOT_HASHED] = 1

    @property
    def role(self) -> Role:
        return "language_model"

    @property
    def uses_vllm(self) -> bool:
        return False


class EngineSpec(Loading):
    inference: InferenceSettings
    api: Annotated[Api | None, ADDED] = None
    step: Annotated[int | None, ADDED] = None
    """Of an intermediate checkpoint."""
    steering: Annotated[str | None, ADDED] = None

    @property
    def uses_vllm(self) -> bool:
        return self.role == "language_model" and self.inference.engine == "vllm"


class EngineFacts(Facts):
    """What a job notes of the model that it used. Which are there depends on the engine."""

    model_config = ConfigDict(extra="allow")  # A backend adds how it ran.

    requests: int = 0
    computed: int = 0
    """Those that the cache did not have."""
    encoding: int | None = None
    """How a local model's chat template was read. The first release noted none."""
    vllm: str | None = None
    served: dict[str, int] = Field(default_factory=dict)
    """How many replies came from each model that a service named."""
    days: list[str] = Field(default_factory=list)
    tokens: int = 0
    shards: list["Work"] = Field(default_factory=list)


class Work(Facts):
    """Of one process's manifest."""

    facts: EngineFacts
    libraries: dict[str, str]
    hardware: dict[str, str]
    seconds: float


def work_of(manifest: Manifest) -> list[Work]:
    """The shards that a result was gathered from, or else its own job."""
    return manifest.facts_as(EngineFacts).shards or [Work.model_validate(manifest.model_dump())]


def loading(model: ModelSettings) -> dict[str, Any]:
    """The settings of `Loading` with which a model answers."""
    asking = model.model_dump(include={"format", "dtype", *Instructed.model_fields})
    return {**asking, **model.inference.model_dump(exclude={"jobs", "engines"})}


def engine_settings(study: Study, model: ModelSettings) -> dict[str, Any]:
    """Those of `EngineSpec`."""
    return loading(model) | {"inference": InferenceSettings() if model.api else study.inference, "api": model.api}


def hooked_loading(model: ModelSettings) -> dict[str, Any]:
    """Only transformers gives access to the layers, and only vLLM has fp8."""
    return loading(model) | ({"quantization": None} if model.inference.quantization == "fp8" else {})


def hooked_settings(study: Study, model: ModelSettings) -> dict[str, Any]:
    """Those of `EngineSpec`, for a model that is steered."""
    return hooked_loading(model) | {"inference": InferenceSettings(batch_tokens=study.inference.batch_tokens)}
