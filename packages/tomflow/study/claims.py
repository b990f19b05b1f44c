"""The schema of `stats`: what a study claims, and whom it compares its models with."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tomflow.study.arms import TrainingStage
from tomflow_core.settings import ADDED, Name, Settings
from tomflow_stats.settings import StatsSettings

UNTRAINED, SFT = "untrained", "sft"
MODEL = "model"
"""What the tables say an effect is `against`, if that is another model."""


class Contrast(Settings):
    arm: str | None = None
    model: Annotated[str | None, ADDED] = None
    """In the place of an arm. The contrast is then between two models as they are."""
    stage: TrainingStage = "sft"
    benchmark: str
    expect: Literal["increase", "decrease", "no_change"]
    against: str | None = UNTRAINED
    """Or `sft`, for the checkpoint that DPO or GRPO continued, or another arm. For a model it is another model, and
    None stands for the model's own `against`."""
    minus: str | None = None
    """Another benchmark. The contrast is then the change on the one minus the change on the other."""
    scale: Literal["raw", "standardised"] = "raw"
    metric: str | None = None
    """By default the benchmark's leading one."""
    margin: float | None = Field(None, gt=0)
    """By default the claim's."""
    same_source: Annotated[bool, ADDED] = False
    """Allows a test on the arm's own source. The claim is then about what was learned, and not about transfer."""

    @model_validator(mode="before")
    @classmethod
    def _a_model_has_its_own_default(cls, given: object) -> object:
        """A model may well be named `untrained`."""
        return {"against": None, **given} if isinstance(given, dict) and given.get("model") else given

    @model_validator(mode="after")
    def _compares_two_things(self) -> Self:
        if bool(self.arm) == bool(self.model):
            raise ValueError("must name either an `arm`, to test its training, or a `model`, to compare it as it is.")
        if self.model and (self.stage != SFT or self.same_source):
            raise ValueError("names a `model`, which is compared as it is. `stage` and `same_source` are for an arm.")
        if self.arm and not self.against:
            raise ValueError("has an empty `against`. Leave it out to compare with the untrained model.")
        own = {self.model} if self.model else {self.arm, *[SFT] * (self.stage == SFT)}
        if self.against in own or self.minus == self.benchmark:
            raise ValueError("compares a thing with itself.")
        if self.scale == "standardised" and not self.margin:
            raise ValueError("is standardised, so it needs a `margin` of its own, in standard deviations.")
        return self


class Claim(Settings):
    says: str = Field(min_length=1)
    contrasts: list[Contrast] = Field(min_length=1)
    margin: float | None = Field(None, gt=0)
    """By default the study's."""


class Published(Settings):
    """Which of the study's benchmarks and arms stand beside those of the published transfer study."""

    tests: dict[Literal["strange_stories", "pmm"], str] = Field(min_length=1)
    arms: dict[Literal["tom", "pragmatic"], list[str]] = Field(min_length=1)
    deviations: list[str] | None = None
    """A replication says how it departs from the recipe. The report adds every setting that has been changed."""


def _for_every_benchmark(value: object) -> object:
    return value if isinstance(value, dict) else {"*": value}


def _as_texts(values: object) -> object:
    return [str(value) for value in values] if isinstance(values, list) else values


class People(Settings):
    file: str
    max_score: Annotated[dict[str, Annotated[float, Field(gt=0)]], BeforeValidator(_for_every_benchmark)]
    """One number, or one for each benchmark."""
    groups: dict[str, list[str]] = Field(default_factory=dict)
    """The arms to compare each group with. By default those of that name in `published`, or the arm of that name."""
    benchmarks: dict[str, str] = Field(default_factory=dict)
    """The study's benchmark for each other name that the file uses."""
    times: Annotated[list[str] | None, BeforeValidator(_as_texts)] = Field(None, min_length=2, max_length=2)
    """Before and after."""


class Analysis(StatsSettings):
    control: Annotated[str | None, ADDED] = None
    """The arm that every other is also compared with."""
    claims: Annotated[dict[Name, Claim], ADDED] = Field(default_factory=dict)
    published: Annotated[Published | None, ADDED] = None
    people: Annotated[People | None, ADDED] = None
