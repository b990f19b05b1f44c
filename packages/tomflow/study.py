"""The schema of params.yaml."""

from itertools import product
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from tomflow.training_sets import TRAINING_SETS
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_benchmarks.settings import BenchmarkSettings
from tomflow_core.errors import suggest
from tomflow_core.settings import ADDED, NOT_HASHED, Settings
from tomflow_grade.settings import JudgeSettings
from tomflow_models.settings import InferenceSettings, ModelSettings
from tomflow_probe.settings import ProbeSettings
from tomflow_stats.settings import StatsSettings
from tomflow_train.settings import DpoSettings, LoraSettings, ModelTraining, SftSettings

T = TypeVar("T")


def _without_repeats(values: list[T]) -> list[T]:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice.")
    return values


# Names become folders, CSV cells and MLflow keys, and need no escaping in any of them.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,49}$")]
Stage = Literal["base", "sft", "dpo"]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Subject(ModelSettings):
    """A model that the study trains and tests."""

    training: Annotated[ModelTraining, ADDED] = Field(default_factory=ModelTraining)


class Arm(Settings):
    data: str
    """A built-in training set."""
    per_story: int | None = Field(None, ge=1)
    """The most examples to take from one story."""
    dpo: bool = True
    """False leaves this arm out of DPO."""

    @field_validator("data")
    @classmethod
    def _may_be_trained_on(cls, name: str) -> str:
        known = TRAINING_SETS.get(name) or BENCHMARKS.get(name)
        if known and known.source.evaluation_only:
            raise ValueError(f"is {name}, which is for evaluation only. Train on one of: {', '.join(TRAINING_SETS)}.")
        if name not in TRAINING_SETS:
            raise ValueError(f"is {name}, which is not a training set. {suggest(name, TRAINING_SETS)}")
        return name


class Training(Settings):
    arms: dict[Name, Arm] = Field(min_length=1)
    seeds: Annotated[list[Seed], AfterValidator(_without_repeats)] = Field([0], min_length=1)
    lora: LoraSettings = Field(default_factory=LoraSettings)
    sft: SftSettings
    dpo: DpoSettings | None = None


class BenchmarkEntry(BenchmarkSettings):
    @field_validator("source")
    @classmethod
    def _is_built_in(cls, name: str) -> str:
        if name not in BENCHMARKS:
            raise ValueError(f"is {name}, which is not a benchmark. {suggest(name, BENCHMARKS)}")
        return name

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        if self.is_judged and (self.modes != ["generate"] or self.options != "text"):
            raise ValueError("has free answers and no options, so it takes only `modes: [generate]`.")
        return self

    @property
    def is_judged(self) -> bool:
        return BENCHMARKS[self.source].options is None


class Grading(JudgeSettings):
    judge: ModelSettings | None = None


class ProbeTask(Settings):
    benchmark: str
    """One of the study's benchmarks."""
    label: str
    """The tag of its items to predict."""


class Probing(ProbeSettings):
    tasks: dict[Name, ProbeTask] = Field(min_length=1)
    stages: list[Stage] = Field(["base", "sft", "dpo"], min_length=1)


class Tracking(Settings):
    mlflow: bool = True


class Study(Settings):
    name: Name
    models: dict[Name, Subject] = Field(min_length=1)
    training: Training | None = None
    benchmarks: dict[Name, BenchmarkEntry] = Field(min_length=1)
    inference: InferenceSettings = Field(default_factory=InferenceSettings)
    grading: Grading = Field(default_factory=Grading)
    probing: Probing | None = None
    stats: StatsSettings = Field(default_factory=StatsSettings)
    tracking: Annotated[Tracking, NOT_HASHED] = Field(default_factory=Tracking)

    @field_validator("benchmarks", mode="before")
    @classmethod
    def _with_each_benchmarks_defaults(cls, entries: object) -> object:
        if not isinstance(entries, dict):
            return entries
        return {name: _with_defaults(name, {} if entry is None else entry) for name, entry in entries.items()}

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        judged = [name for name, entry in self.benchmarks.items() if entry.is_judged]
        if judged and not self.grading.judge:
            raise ValueError(f"benchmarks.{judged[0]} has free answers, so grading.judge must name a model.")
        if self.probing:
            for name, task in self.probing.tasks.items():
                if task.benchmark not in self.benchmarks:
                    raise ValueError(
                        f"probing.tasks.{name}.benchmark is {task.benchmark}, which is not one of the study's "
                        f"benchmarks. {suggest(task.benchmark, self.benchmarks)}"
                    )
            if not set(self.probing.stages) & self._stages():
                raise ValueError(f"probing.stages is {self.probing.stages}, but the study has no such checkpoint.")
        return self

    @model_validator(mode="after")
    def _models_can_be_loaded(self) -> Self:
        models: dict[str, ModelSettings] = {f"models.{name}": model for name, model in self.models.items()}
        if judge := self.grading.judge:
            models["grading.judge"] = judge
            if judge.inference.jobs > 1:
                raise ValueError("grading.judge.inference.jobs must be 1: each model has one judging job.")
        offered = {"transformers": "nf4", "vllm": "fp8"}[self.inference.engine]
        for key, model in models.items():
            if model.inference.quantization not in (None, offered):
                raise ValueError(
                    f"{key}.inference.quantization is {model.inference.quantization}, "
                    f"but the {self.inference.engine} engine takes only {offered}."
                )
        stages = {"sft": self.training.sft, "dpo": self.training.dpo} if self.training else {}
        for (name, subject), (stage, settings) in product(self.models.items(), stages.items()):
            if settings and settings.batch_size % subject.training.gpus:
                raise ValueError(
                    f"training.{stage}.batch_size is {settings.batch_size}, which the {subject.training.gpus} GPUs "
                    f"of models.{name}.training cannot divide. Make it a multiple of {subject.training.gpus}."
                )
        return self

    def _stages(self) -> set[str]:
        if not self.training:
            return {"base"}
        has_dpo = self.training.dpo and any(arm.dpo for arm in self.training.arms.values())
        return {"base", "sft", "dpo"} if has_dpo else {"base", "sft"}


def _with_defaults(name: object, entry: object) -> object:
    if not isinstance(entry, dict):
        return entry
    source = entry.get("source", name)
    options = BENCHMARKS[source].options if isinstance(source, str) and source in BENCHMARKS else None
    return {"source": source, "options": options or "text", "modes": ["choice" if options else "generate"], **entry}
