"""The schema of params.yaml."""

from itertools import product
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from tomflow.study.arms import Arm, TrainingStage
from tomflow.study.claims import Analysis
from tomflow.study.entries import BenchmarkEntry, Writer
from tomflow.study.grading import EMBEDDER, ENTAILER, JUDGE, LEARNED, Grading
from tomflow.study.languages import handed_down, language_objections
from tomflow.study.names import DisplayNames
from tomflow.study.probing import Probing
from tomflow.study.recipes import Recipe, recipe_of, require_used, with_default_rates
from tomflow.study.sweeps import Sweep
from tomflow_benchmarks.benchmark import default_asking
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_benchmarks.python_file import PythonFile, is_python
from tomflow_core.errors import suggest
from tomflow_core.languages import LanguageSetting
from tomflow_core.records import Grader
from tomflow_core.settings import ADDED, DISTINCT, NOT_HASHED, Name, Settings
from tomflow_models.settings import InferenceSettings, ModelSettings
from tomflow_train.settings import (
    DpoSettings,
    GrpoSettings,
    LoraSettings,
    Method,
    ModelTraining,
    SftSettings,
    StageSettings,
)

_NLI = "facebook/bart-large-mnli"

Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Subject(ModelSettings):
    """A model that the study trains and tests."""

    training: Annotated[ModelTraining, ADDED] = Field(default_factory=ModelTraining)
    trained: Annotated[bool, ADDED] = True
    """False only tests it as it is."""
    family: Annotated[Name | None, ADDED] = None
    """By default each model is a family of its own."""
    billions: Annotated[float | None, Field(gt=0), ADDED] = None
    """Of parameters, for the regression on indicator phrases."""
    against: Annotated[str | None, ADDED] = None
    """Another model of the study, against which this one's effects are estimated."""
    adapter: Annotated[str | None, ADDED] = Field(None, min_length=1)
    """A peft adapter from elsewhere, on top of `source`: a Hub id, or a folder (starting with `.`, `/` or `~`)."""
    adapter_revision: Annotated[str, ADDED] = "main"
    adapter_on_other_base: Annotated[bool, NOT_HASHED] = False
    """Allows an adapter that names another Hub model as its base."""

    @model_validator(mode="before")
    @classmethod
    def _adapted_models_are_only_tested(cls, given: object) -> object:
        return {"trained": False, **given} if isinstance(given, dict) and given.get("adapter") else given

    @model_validator(mode="after")
    def _adapter_can_be_applied(self) -> Self:
        if self.adapter and self.api:
            raise ValueError("is hosted, so it takes no `adapter`.")
        if self.adapter and self.trained:
            raise ValueError(
                "has an `adapter`, on top of which tomflow does not train. Leave `trained` out. To train it further, "
                "make a whole model of it with `tomflow export --merge`, and give that as `source`."
            )
        if self.adapter_revision != "main" and (not self.adapter or self.adapter_is_folder):
            raise ValueError("has `adapter_revision`, which is for an `adapter` from the Hub.")
        return self

    @property
    def adapter_is_folder(self) -> bool:
        return (self.adapter or "").startswith((".", "/", "~"))


class Training(Settings):
    arms: dict[Name, Arm] = Field(min_length=1)
    seeds: Annotated[list[Seed], DISTINCT] = Field([0], min_length=1)
    method: Annotated[Method, ADDED] = "lora"
    lora: LoraSettings = Field(default_factory=LoraSettings)
    sft: SftSettings | None = None
    dpo: DpoSettings | None = None
    grpo: Annotated[GrpoSettings | None, ADDED] = None
    sweep: Annotated[Sweep | None, ADDED] = None
    curves: Annotated[list[str] | None, ADDED] = Field(None, min_length=1)
    """The benchmarks that intermediate checkpoints are given. By default all."""
    allow_overlap: Annotated[dict[str, list[str]], ADDED] = Field(default_factory=dict)
    """By arm, the benchmarks and other arms whose stories it may hold."""

    _rates = model_validator(mode="before")(with_default_rates)

    @model_validator(mode="after")
    def _every_arm_can_start(self) -> Self:
        for name, arm in self.arms.items():
            if arm.first != "sft" and not getattr(self, arm.first):
                raise ValueError(f"lacks `{arm.first}`, which is the only stage of the arm {name}.")
            if arm.first == "sft" and not self.sft:
                alone = " For DPO without SFT, give the arm `dpo: from_base`." if self.dpo else ""
                raise ValueError(f"lacks `sft`, with which the arm {name} begins.{alone}")
        require_used(self.shared, [self.recipe(arm) for arm in self.arms])
        if self.sweep:
            self.sweep.require_sound(self.arms, {arm: self.recipe(arm) for arm in self.arms})
        return self

    @property
    def shared(self) -> Recipe:
        return Recipe(**{part: getattr(self, part) for part in Recipe.model_fields})

    def recipe(self, arm: str) -> Recipe:
        """The settings that an arm is trained with. Those above are only what its own are laid over."""
        return recipe_of(self.shared, arm, self.arms[arm], self.sweep.rates if self.sweep else ())

    def swept(self, arm: str) -> list[str]:
        """The settings that a sweep chooses for an arm. Its recipe does not hold the chosen values."""
        return self.sweep.keys(self.arms[arm], self.recipe(arm)) if self.sweep else []

    def stages(self, arm: str) -> dict[TrainingStage, StageSettings]:
        """DPO and GRPO each continue SFT."""
        return self.recipe(arm).stages

    def key_of(self, arm: str, part: str, setting: str) -> str:
        """Where an arm's setting stands in params.yaml."""
        own = setting in getattr(self.arms[arm].settings, part)
        return f"training.arms.{arm}.settings.{part}.{setting}" if own else f"training.{part}.{setting}"


class Tracking(Settings):
    mlflow: bool = True


class Local(Settings):
    jobs: int = Field(1, ge=1)
    """Without a cluster, how many jobs may hold a model at once. They divide the cores between them."""


class Study(Settings):
    name: Name
    language: LanguageSetting = None
    """Of your own benchmarks and training data. None is English."""
    models: dict[Name, Subject] = Field(min_length=1)
    training: Training | None = None
    benchmarks: dict[Name, BenchmarkEntry] = Field(min_length=1)
    inference: InferenceSettings = Field(default_factory=InferenceSettings)
    grading: Grading = Field(default_factory=Grading)
    probing: Probing | None = None
    stats: Analysis = Field(default_factory=Analysis)
    names: Annotated[DisplayNames, ADDED] = Field(default_factory=DisplayNames)
    """For readers. Only the report depends on them."""
    local: Annotated[Local, NOT_HASHED] = Field(default_factory=Local)
    tracking: Annotated[Tracking, NOT_HASHED] = Field(default_factory=Tracking)

    @model_validator(mode="before")
    @classmethod
    def _in_its_language(cls, given: object) -> object:
        return handed_down(given)

    @field_validator("benchmarks", mode="before")
    @classmethod
    def _with_each_benchmarks_defaults(cls, entries: object) -> object:
        if not isinstance(entries, dict):
            return entries
        return {name: _with_defaults(name, {} if entry is None else entry) for name, entry in entries.items()}

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        # A user's file is not read here: a cluster job validates the study again, when the file may have changed.
        for name, entry in self.benchmarks.items():
            grader = benchmark_named(entry.source, entry.protocol).grader_needed(entry.where, entry.grader)
            if reason := self.objection(name, grader):
                raise ValueError(reason)
        arms = self.training.arms if self.training else {}
        self.names.require_among(models=self.models, arms=arms, benchmarks=self.benchmarks)
        if reason := next(language_objections(self), None):
            raise ValueError(reason)
        opened = self.training or (self.probing and (self.probing.tasks or self.probing.steering))
        if opened and all(model.api for model in self.models.values()):
            raise ValueError("models are all hosted, and those can be neither trained nor probed.")
        if self.training and not any(model.trained and not model.api for model in self.models.values()):
            raise ValueError("training has no model to train: each is hosted, or has `trained: false` or an `adapter`.")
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
        models |= self.grading.models | self.writers
        if split := [key for key, judge in self.grading.models.items() if judge.inference.jobs > 1]:
            raise ValueError(f"{split[0]}.inference.jobs must be 1: each model has one judging job.")
        if joined := [key for key, model in (self.grading.models | self.writers).items() if model.inference.engines]:
            raise ValueError(f"{joined[0]}.inference.engines is for a model that has checkpoints. Leave it out.")
        offered = {"transformers": "nf4", "vllm": "fp8"}[self.inference.engine]
        for key, model in models.items():
            if model.inference.quantization not in (None, offered):
                raise ValueError(
                    f"{key}.inference.quantization is {model.inference.quantization}, "
                    f"but the {self.inference.engine} engine takes only {offered}."
                )
        if not (training := self.training):
            return self
        stages = [(arm, *each) for arm in training.arms for each in training.stages(arm).items()]
        for (name, subject), (arm, stage, settings) in product(self.models.items(), stages):
            if not subject.trained:
                continue
            if subject.training.quantization and training.recipe(arm).method == "full":
                raise ValueError(
                    f"models.{name}.training has `quantization`, and the arm {arm} has `method: full`. Weights in 4 "
                    "bits cannot be trained. Leave it out, or use `method: lora`."
                )
            if stage == "grpo" and subject.training.strategy == "fsdp":
                raise ValueError(
                    f"models.{name}.training has `strategy: fsdp`, and GRPO cannot sample from it. Use ddp."
                )
            if isinstance(settings, GrpoSettings) and settings.engine == "vllm" and subject.training.quantization:
                raise ValueError(
                    f"models.{name}.training has `quantization`, so vLLM would sample from other weights than GRPO "
                    f"trains. Leave it out, or set `{training.key_of(arm, stage, 'engine')}: transformers`."
                )
            if settings.batch_size % subject.training.gpus:
                raise ValueError(
                    f"{training.key_of(arm, stage, 'batch_size')} is {settings.batch_size}, which the "
                    f"{subject.training.gpus} GPUs of models.{name}.training cannot divide. "
                    f"Make it a multiple of {subject.training.gpus}."
                )
        return self

    @property
    def writers(self) -> dict[str, ModelSettings]:
        """The models that only write vignettes or retell stories, by where they stand in the file."""
        return {
            f"benchmarks.{name}.{key}": writer.model
            for name, entry in self.benchmarks.items()
            for key, writer in (("written_by", entry.written_by), ("retold_by", entry.retold_by))
            if writer and not isinstance(writer.model, str)
        }

    def family_of(self, writer: Writer) -> str | None:
        if isinstance(writer.model, str):
            return self.models[writer.model].family or writer.model
        return writer.family

    def objection(self, benchmark: str, grader: Grader | None) -> str | None:
        """Why a benchmark that needs this kind of judge cannot run."""
        entry = self.benchmarks[benchmark]
        judges = self.grading.judges(grader) if grader else {}
        if grader == "similarity" and not judges:
            usual = benchmark_named(entry.source, entry.protocol).embedder or "sentence-transformers/all-MiniLM-L6-v2"
            return f"benchmarks.{benchmark} is scored by similarity, so {EMBEDDER} must name a model, such as {usual}."
        if grader == "entailment" and not judges:
            return f"benchmarks.{benchmark} is scored by entailment, so {ENTAILER} must name a model, such as {_NLI}."
        if grader == "learned" and not self.grading.learned:
            return f"benchmarks.{benchmark} is scored by the learned judge, so {LEARNED} must name its source."
        if grader and grader != "learned" and not judges:
            return f"benchmarks.{benchmark} has answers to judge, so {JUDGE} must name a model."
        readers = self.grading.readers if entry.takes_a_reader else {}
        hosted = [name for name, model in (*self.models.items(), *judges.items(), *readers.items()) if model.api]
        if hosted and entry.stays_local:
            why = "is private" if entry.private else "may not be sent to a service that trains on it"
            return (
                f"benchmarks.{benchmark} {why}, and {hosted[0]} is hosted. To allow that, set `send_to_hosted: true`."
            )
        return None

    def _stages(self) -> set[str]:
        training = self.training
        return {"base", *(stage for arm in training.arms for stage in training.stages(arm))} if training else {"base"}


def _with_defaults(name: object, entry: object) -> object:
    if not isinstance(entry, dict):
        return entry
    source = entry.get("source", name)
    benchmark = benchmark_named(str(source), str(entry.get("protocol")))
    # A saved plan has `modes`, so a cluster job never runs the file.
    if "modes" not in entry and is_python(str(source)) and Path(source).expanduser().is_file():
        benchmark = PythonFile(source).scoring(benchmark)
    stand_in = {"stand_in": _with_defaults(name, entry["stand_in"])} if "stand_in" in entry else {}
    return {"source": source, **default_asking(benchmark, entry), **entry, **stand_in}
