"""The `mechanisms` section of params.yaml: activation patching, and the adapter by layer."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from tomflow.study.probing import CheckpointStage
from tomflow_benchmarks.story_spans import FIXED_SPANS, USUAL_SPANS
from tomflow_core.settings import DISTINCT, Name, Settings

_Phrases = Annotated[list[Annotated[str, StringConstraints(pattern=r"\w")]], Field(min_length=1)]
_Words = Annotated[list[Annotated[str, StringConstraints(pattern=r"^\w+$")]], Field(min_length=2), DISTINCT]


class Pairing(Settings):
    """Which pairs of stories are run, and how they are cut into spans."""

    pairs: int = Field(50, ge=2)
    """The most that are used of each benchmark."""
    spans: dict[Name, _Phrases] = Field(default_factory=lambda: dict(USUAL_SPANS))
    """A sentence of a story belongs to the first span that has one of its words or phrases."""
    irrelevant: _Words | None = None
    """Words that can take each other's place and change no answer. By default the names in the benchmark."""
    seed: int = Field(0, ge=0)

    @field_validator("spans")
    @classmethod
    def _are_not_ours(cls, spans: dict[str, list[str]]) -> dict[str, list[str]]:
        if taken := [name for name in spans if name in FIXED_SPANS]:
            raise ValueError(f"has {taken[0]}, which is a span of every prompt. Give yours another name.")
        return spans


class Mechanisms(Pairing):
    benchmarks: Annotated[list[str], DISTINCT] = Field(min_length=1)
    """Of the study's, with matched true- and false-belief items."""
    stages: list[CheckpointStage] = Field(["base", "sft", "dpo", "grpo"], min_length=1)
    checkpoints: Annotated[list[str] | None, Field(min_length=1)] = None
    """Checkpoints or conditions, in the place of all those of `stages`."""
    patching: bool = True
    layer_step: int = Field(1, ge=1)
    """Every so many layers are patched, and the last."""
    adapter: bool = True
    """Whether what training changed is switched off and on by layer."""
    band: int | None = Field(None, ge=1)
    """How many neighbouring layers are switched together. By default `layer_step`."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.patching or self.adapter):
            raise ValueError("has both `patching` and `adapter` off. Leave the section out, or turn one on.")
        return self
