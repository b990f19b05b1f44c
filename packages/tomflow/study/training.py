"""The schema of `training`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from tomflow.study.arms import Arm, TrainingStage
from tomflow.study.recipes import Recipe, recipe_of, require_used, with_default_rates
from tomflow.study.sweeps import Sweep
from tomflow_core.settings import ADDED, DISTINCT, Name, Settings
from tomflow_train.settings import (
    DpoSettings,
    GrpoSettings,
    LoraSettings,
    Method,
    SftSettings,
    StageSettings,
)

Seed = Annotated[int, Field(ge=0, lt=2**32)]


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
