"""The checkpoints of a study: each model as it is, then after each stage of training for each arm and seed."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from tomflow.plan.data import plan_model
from tomflow.plan.examples import plan_examples
from tomflow.plan.graph import Graph, Job
from tomflow.probing import Stage
from tomflow.study import Study, Subject, Training
from tomflow_core.settings import ADDED, NOT_HASHED, Settings
from tomflow_models.settings import Dtype, ModelSettings, PromptFormat, Quantization
from tomflow_train.settings import DpoSettings, GrpoSettings, LoraSettings, ModelTraining, SftSettings

# Raise a version when the step's output changes.
SFT_VERSION = 2
DPO_VERSION = 2
GRPO_VERSION = 1


class Loading(Settings):
    """How a job loads its model."""

    format: PromptFormat
    dtype: Dtype
    quantization: Annotated[Quantization | None, ADDED] = None
    gpus: Annotated[int, NOT_HASHED] = 1


def loading(model: ModelSettings) -> dict[str, Any]:
    """The settings of `Loading` with which a model answers."""
    return {"format": model.format, "dtype": model.dtype, **model.inference.model_dump(exclude={"jobs"})}


class TrainingSpec(Loading):
    seed: int
    gpus: Annotated[int, ADDED] = 1
    """It changes an epoch's last batch."""
    strategy: Annotated[Literal["ddp", "fsdp"], NOT_HASHED] = "ddp"

    @property
    def hardware(self) -> ModelTraining:
        return ModelTraining(**self.model_dump(include=set(ModelTraining.model_fields)))


class SftSpec(TrainingSpec):
    lora: LoraSettings
    sft: SftSettings


class DpoSpec(TrainingSpec):
    dpo: DpoSettings


class GrpoSpec(TrainingSpec):
    lora: LoraSettings
    grpo: GrpoSettings


class Label(Settings):
    """Where a checkpoint stands in its study."""

    model: str
    stage: Stage = "base"
    arm: str | None = None
    seed: int | None = None
    step: Annotated[int | None, ADDED] = None
    """Only an intermediate checkpoint has one."""
    steering: Annotated[str | None, ADDED] = None
    continues: Annotated[Literal["sft"] | None, ADDED] = None
    """Says of a GRPO checkpoint that it did not start from the base model."""

    @property
    def condition(self) -> str:
        """The name that the checkpoint shares with its other seeds."""
        parts = (self.model, self.arm, self.stage, self.step and f"step{self.step}", self.steering)
        return ".".join(part for part in parts if part)

    @property
    def name(self) -> str:
        return self.condition if self.seed is None else f"{self.condition}.seed{self.seed}"

    @property
    def parent(self) -> "Label | None":
        if self.steering:
            return self.model_copy(update={"steering": None})
        if self.follows_sft:
            return self.model_copy(update={"stage": "sft", "step": None, "continues": None})
        return None if self.stage == "base" else Label(model=self.model)

    @property
    def follows_sft(self) -> bool:
        return self.stage == "dpo" or bool(self.continues)


@dataclass(frozen=True)
class PlannedCheckpoint:
    label: Label
    subject: Subject
    model: Job
    adapter: Job | None = None
    strength: Job | None = None
    """The job that says how it is steered."""

    @property
    def weights(self) -> dict[str, Any]:
        """The inputs of a job that loads it."""
        return {"model": self.model, "adapter": self.adapter}


def plan_checkpoints(graph: Graph, study: Study) -> list[PlannedCheckpoint]:
    checkpoints = []
    for name, model in study.models.items():
        base = PlannedCheckpoint(Label(model=name), model, plan_model(graph, name, model))
        checkpoints.append(base)
        if (training := study.training) and model.trained and not model.api:
            for arm in training.arms:
                for seed in training.seeds:
                    checkpoints += _plan_arm(graph, training, base, arm, seed)
    return checkpoints


def adapters_of(checkpoints: list[PlannedCheckpoint]) -> dict[str, Job]:
    """Each training job, under the name of its final checkpoint."""
    return {
        each.label.name: each.adapter for each in checkpoints if each.adapter and not (each.label.step or each.strength)
    }


def _plan_arm(
    graph: Graph, training: Training, base: PlannedCheckpoint, name: str, seed: int
) -> list[PlannedCheckpoint]:
    arm, model = training.arms[name], base.model
    common: dict[str, Any] = loading(base.subject) | base.subject.training.model_dump() | {"seed": seed}
    tuned, checkpoints = None, []
    for stage, settings in training.stages(name).items():
        examples = plan_examples(graph, name, arm, stage, settings, (model, base.subject.format))
        spec: TrainingSpec
        if isinstance(settings, DpoSettings):
            version, spec = DPO_VERSION, DpoSpec(**common, dpo=settings)
        elif isinstance(settings, GrpoSettings):
            version, spec = GRPO_VERSION, GrpoSpec(**common, lora=training.lora, grpo=settings)
        else:
            assert isinstance(settings, SftSettings)
            version, spec = SFT_VERSION, SftSpec(**common, lora=training.lora, sft=settings)
        job_name = f"{base.label.model}.{name}.seed{seed}"
        adapter = graph.add(stage, job_name, str(version), spec, model=model, adapter=tuned, examples=examples)
        label = Label(
            model=base.label.model,
            stage=stage,
            arm=name,
            seed=seed,
            continues="sft" if tuned and stage == "grpo" else None,
        )
        for step in (*sorted(settings.checkpoints), None):
            checkpoints.append(PlannedCheckpoint(label.model_copy(update={"step": step}), base.subject, model, adapter))
        tuned = adapter if stage == "sft" else tuned
    return checkpoints
