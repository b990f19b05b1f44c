"""Where a checkpoint stands in its study."""

from typing import Annotated, Literal

from tomflow.study.probing import CheckpointStage
from tomflow_core.settings import ADDED, Settings


class Label(Settings):
    model: str
    stage: CheckpointStage = "base"
    arm: str | None = None
    seed: int | None = None
    step: Annotated[int | None, ADDED] = None
    """Only an intermediate checkpoint has one."""
    steering: Annotated[str | None, ADDED] = None
    continues: Annotated[Literal["sft"] | None, ADDED] = None
    """Says of a GRPO checkpoint that it did not start from the base model."""
    starts_from: Annotated[Literal["base"] | None, ADDED] = None
    """Says of a DPO checkpoint that no SFT came before it."""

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
        return (self.stage == "dpo" and not self.starts_from) or bool(self.continues)

    @property
    def is_final(self) -> bool:
        """It is neither intermediate nor steered."""
        return not (self.step or self.steering)

    @property
    def training(self) -> str:
        """The name of the job that trains it, whose kind is its stage."""
        return f"{self.model}.{self.arm}.seed{self.seed}"
