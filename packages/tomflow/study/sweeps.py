"""The schema of a sweep: which settings are tried, for which arms."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from tomflow.study.arms import Arm, Materials, TrainingStage
from tomflow.study.recipes import Recipe, merged
from tomflow.study.settings_file import validated
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.settings import NOT_HASHED, Name, Settings

Values = dict[str, Any]
"""By the path of a setting, such as `sft.learning_rate`."""
Grid = dict[str, list[Any]]

_OF_ANY_STAGE = ("learning_rate", "epochs", "batch_size", "accumulation", "schedule", "warmup_steps")
SWEEPABLE = {
    "lora": ("rank", "alpha", "dropout", "targets"),
    "sft": (*_OF_ANY_STAGE, "neftune", "supervise"),
    "dpo": (*_OF_ANY_STAGE, "beta"),
}
"""None changes which examples there are, so that all trials are scored on the same."""


class Sweep(Settings):
    lora: Grid = Field(default_factory=dict)
    """It is tried together with the grid of an arm's first stage."""
    sft: Grid = Field(default_factory=dict)
    dpo: Grid = Field(default_factory=dict)
    held_out: float = Field(0.2, gt=0, le=0.5)
    """The share of an arm's stories on which trials are scored, and not trained."""
    follows: dict[Name, Name] = Field(default_factory=dict)
    """By arm, another whose chosen values it takes."""
    max_trials: Annotated[int, Field(ge=2, le=1000), NOT_HASHED] = 24
    """For one model, arm and stage."""

    @model_validator(mode="before")
    @classmethod
    def _has_grids(cls, given: object) -> object:
        if isinstance(given, dict) and "grpo" in given:
            raise ValueError("has `grpo`, but only SFT and DPO can be swept. Remove it.")
        return given

    @model_validator(mode="after")
    def _can_be_tried(self) -> Self:
        if not (self.lora or self.sft or self.dpo):
            raise ValueError("needs values to try, such as `sft: {learning_rate: [1e-4, 3e-4, 1e-3]}`.")
        for part, known in SWEEPABLE.items():
            for name, values in getattr(self, part).items():
                if name not in known:
                    raise _refusal(f"{part}.{name} is not a setting that can be swept. {suggest(name, known)}")
                if len(values) < 2:
                    raise _refusal(f"{part}.{name} needs at least two values. A single one goes under training.{part}.")
        return self

    @property
    def rates(self) -> list[str]:
        """The stages whose learning rate it tries."""
        return [stage for stage in ("sft", "dpo") if "learning_rate" in getattr(self, stage)]

    def grid(self, arm: Arm, recipe: Recipe, stage: TrainingStage) -> Grid:
        """What is open in one of an arm's stages. A setting that the arm has of its own stays as it is."""
        if stage not in SWEEPABLE or stage not in recipe.stages:
            return {}
        grid = {
            f"{part}.{name}": values
            for part in (stage, *["lora"] * bool(stage == arm.first and recipe.lora))
            for name, values in getattr(self, part).items()
            if name not in getattr(arm.settings, part) and (name != "dropout" or stage == "sft")
        }
        return {key: [value_of(with_values(recipe, {key: each}), key) for each in grid[key]] for key in grid}

    def keys(self, arm: Arm, recipe: Recipe) -> list[str]:
        return [key for stage in recipe.stages for key in self.grid(arm, recipe, stage)]

    def leader(self, name: str, arms: Mapping[str, Arm]) -> str:
        """The arm whose trials decide for this one. Those of a permuted control would be scored on noise."""
        if name in self.follows or arms[name].labels != "permuted":
            return self.follows.get(name, name)
        data = {key: arm.model_dump(include=set(Materials.model_fields)) for key, arm in arms.items()}
        twins = [key for key, arm in arms.items() if arm.labels != "permuted" and data[key] == data[name]]
        if len(twins) != 1:
            found = f"{' and '.join(twins)} have" if twins else "no other arm has"
            raise _refusal(
                f"follows must say whose settings the permuted arm {name} takes, since {found} its data. "
                f"Write `follows: {{{name}: ARM}}`."
            )
        return self.leader(twins[0], arms)

    def require_sound(self, arms: Mapping[str, Arm], recipes: Mapping[str, Recipe]) -> None:
        for name, leader in self.follows.items():
            if unknown := [each for each in (name, leader) if each not in arms]:
                raise _refusal(f"follows names {unknown[0]}, which is not an arm. {suggest(unknown[0], arms)}")
        for name, leader in self.follows.items():
            if arms[leader].labels == "permuted" and leader not in self.follows:
                raise _refusal(f"follows.{name} is the permuted arm {leader}. Name the arm with its true answers.")
            if self.follows.get(leader, leader) != leader:
                raise _refusal(f"follows.{name} is {leader}, which follows {self.follows[leader]}. Name that arm.")
        used = set[str]()
        for name, arm in arms.items():
            for stage in recipes[name].stages:
                if grid := self.grid(arm, recipes[name], stage):
                    self._require_small(grid, stage)
                    leader = self.leader(name, arms)
                    if lacking := grid.keys() - self.grid(arms[leader], recipes[leader], stage).keys():
                        raise _refusal(
                            f"{min(lacking)} is not tried in the {stage.upper()} of {leader}, from which the arm "
                            f"{name} would take it. Give it to {name} under `settings`, or have {name} follow another."
                        )
                    if recipes[name].method != recipes[leader].method:
                        raise _refusal(
                            f"follows would give the arm {name} the values of {leader}, which has another `method`. "
                            f"Have {name} follow another arm, or itself."
                        )
                    used |= grid.keys()
        if unused := [f"{part}.{n}" for part in SWEEPABLE for n in getattr(self, part) if f"{part}.{n}" not in used]:
            raise _refusal(
                f"{unused[0]} would be tried for no arm: each lacks that part of training, or has the setting under "
                "its own `settings`. Remove it."
            )

    def _require_small(self, grid: Grid, stage: str) -> None:
        for key, values in grid.items():
            if any(value in values[:place] for place, value in enumerate(values)):
                raise _refusal(f"{key} lists a value twice.")
        if (count := prod(map(len, grid.values()))) > self.max_trials:
            raise _refusal(
                f"max_trials is {self.max_trials}, and {' times '.join(grid)} makes {count:,} trials of "
                f"{stage.upper()} for each model and arm. Try fewer values, or raise it."
            )


def candidates(grid: Grid) -> list[Values]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def nested(values: Values) -> dict[str, Values]:
    parts: dict[str, Values] = {}
    for key, value in values.items():
        part, name = key.split(".")
        parts.setdefault(part, {})[name] = value
    return parts


def with_values(recipe: Recipe, values: Values) -> Recipe:
    return validated("params.yaml", Recipe, merged(recipe.model_dump(), nested(values)), within="training.sweep")


def value_of(settings: Settings, key: str) -> Any:
    part, name = key.split(".")
    return getattr(getattr(settings, part), name)


def _refusal(reason: str) -> TomflowError:
    return TomflowError(f"params.yaml: training.sweep.{reason}")
