"""The `probing` section of params.yaml: probes, steering and indicator phrases."""

from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import Field, model_validator

from tomflow.study.steer_along import SteerAlong
from tomflow_benchmarks.settings import Tags
from tomflow_core.settings import ADDED, DISTINCT, Name, Settings
from tomflow_probe.settings import ProbeSettings

CheckpointStage = Literal["base", "sft", "dpo", "grpo"]
Push = Literal["contrast_plus", "contrast_minus", "masked_plus", "masked_minus", "random_plus", "random_minus"]
"""A direction and a sign. Plus is towards the implicit variant."""
ZERO = "zero"
"""The push of no strength. Where vLLM answers, it is the baseline that shares the steered models' engine."""


class Heading(NamedTuple):
    direction: str
    sign: int


PUSHES = {
    f"{direction}_{name}": Heading(direction, sign)
    for direction in ("contrast", "masked", "random")
    for name, sign in (("plus", 1), ("minus", -1))
}
_Positive = Annotated[float, Field(gt=0)]
_Models = Annotated[list[str] | None, Field(min_length=1)]


class ProbeTask(Settings):
    benchmark: str
    """One of the study's benchmarks."""
    label: str
    """The tag of its items to predict, or `answer_position`."""
    where: Annotated[Tags, ADDED] = Field(default_factory=dict)
    by: Annotated[str | None, ADDED] = None
    """A tag, for each value of which a further probe is fitted."""
    shuffled: Annotated[bool, ADDED] = False
    """Deals the labels out at random, which leaves nothing to find."""


class Steering(Settings):
    vignettes: str
    """The benchmark whose implicit and explicit variants give the direction."""
    layer: Annotated[int, Field(ge=1)] | str
    """A number, or the probe task whose curve chooses it."""
    models: _Models = None
    coefficients: Annotated[list[_Positive], DISTINCT] = Field([0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0], min_length=1)
    """Those that the search tries, as shares of the layer's median norm."""
    fallback: _Positive | None = None
    """The coefficient to use if the judge cannot tell coherent text. By default the smallest."""
    coefficient: _Positive | None = None
    """Takes the place of the search."""
    doses: Annotated[list[_Positive], DISTINCT] = Field([0.5, 1.0], min_length=1)
    """The multiples of the coefficient at which scenes are written, with either sign."""
    stories: int = Field(100, ge=2)
    max_tokens: int = Field(200, ge=1)
    temperature: float = Field(0.7, ge=0, le=2)
    seed: int = Field(0, ge=0)
    lexicon: str | None = None
    benchmarks: Annotated[list[str], DISTINCT] = Field(default_factory=list)
    """Those that the steered models are given."""
    evaluate: Annotated[list[Push], DISTINCT] = Field(list(get_args(Push)), min_length=1)


class Indicators(Settings):
    benchmarks: Annotated[list[str], DISTINCT] = Field(min_length=1)
    """Those whose implicit scores are regressed. The first gives the states and the description preference."""
    reference: str | None = None
    """The model whose phrases the others' are compared with. By default the writer of the first benchmark."""
    phrases: int = Field(10, ge=1, le=100)
    max_tokens: int = Field(400, ge=1)
    threshold: float = Field(0.5, gt=0, lt=2)
    other_thresholds: list[Annotated[float, Field(gt=0, lt=2)]] = Field([0.3, 0.4, 0.6, 0.7])

    @property
    def thresholds(self) -> list[float]:
        return sorted({self.threshold, *self.other_thresholds})


class Probing(ProbeSettings):
    tasks: dict[Name, ProbeTask] = Field(default_factory=dict)
    stages: list[CheckpointStage] = Field(["base", "sft", "dpo", "grpo"], min_length=1)
    checkpoints: Annotated[list[str] | None, Field(min_length=1), ADDED] = None
    """Checkpoints or conditions, in the place of all those of `stages`."""
    baselines: Annotated[bool | None, ADDED] = None
    """Whether probes meet the words alone and random weights. They do, unless an earlier tomflow fitted the study's."""
    baseline_seed: Annotated[int, Field(ge=0), ADDED] = 0
    """Of the random weights."""
    steering: Annotated[Steering | None, ADDED] = None
    steer_along: Annotated[dict[str, SteerAlong], ADDED] = Field(default_factory=dict)
    """By probe task."""
    indicators: Annotated[Indicators | None, ADDED] = None

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if unknown := [name for name in self.steer_along if name not in self.tasks]:
            raise ValueError(f"has steer_along.{unknown[0]}, which is not one of its `tasks`.")
        if shuffled := [name for name in self.steer_along if self.tasks[name].shuffled]:
            raise ValueError(f"has steer_along.{shuffled[0]}, whose labels are shuffled, so no answer goes with them.")
        if not (self.tasks or self.steering or self.indicators):
            raise ValueError("needs `tasks`, `steering` or `indicators`.")
        if self.steering and isinstance(layer := self.steering.layer, str) and layer not in self.tasks:
            raise ValueError(f"has steering.layer {layer}, which is neither a number nor one of its `tasks`.")
        return self
