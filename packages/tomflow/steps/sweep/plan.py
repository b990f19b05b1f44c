"""For each model, arm and swept stage: the trials, and the choice that the real training descends from.

None of these jobs has a benchmark's items among its inputs, however far back.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tomflow.runtime.features import Step
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.planner import Planner
from tomflow.steps.data.plan import plan_model
from tomflow.steps.train.plan import DPO, SFT, DpoSpec, SftSpec, TrainingSpec, training_spec
from tomflow.steps.train.plan_examples import plan_examples
from tomflow.study.arms import TrainingStage
from tomflow.study.recipes import Recipe
from tomflow.study.subjects import Subject
from tomflow.study.sweeps import Grid, Sweep, Values, candidates, with_values
from tomflow.study.training import Training
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.settings import Settings


class TrialSpec(TrainingSpec):
    held_out: float
    """The share of the stories."""


class SftTrial(SftSpec, TrialSpec):
    pass


class DpoTrial(DpoSpec, TrialSpec):
    pass


class ChoiceSpec(Settings):
    model: str
    arm: str
    stage: TrainingStage
    grid: Grid
    order: list[str]
    """The names of the trials, in the order of the grid's candidates."""


def _trial_step(kind: str, settings: Any) -> Step:
    version, run = f"1.{SFT.version}.{DPO.version}", f"sweep.jobs:{kind}"
    return Step(kind, "train", settings, run, version, "model", "sweep.checks:on_split", privacy="only_numbers")


TRIAL = _trial_step("trial", SftTrial | DpoTrial)
TRIAL_START = _trial_step("trial_start", SftTrial)
CHOICE = Step(
    "choice", "train", ChoiceSpec, "sweep.choice:choice", "1", check="sweep.checks:on_choice", privacy="only_numbers"
)
STEPS = (TRIAL, TRIAL_START, CHOICE)


def plan(planner: Planner) -> None:
    if not ((training := planner.study.training) and (sweep := training.sweep)):
        return
    for name, subject in planner.study.models.items():
        if subject.trained and not subject.api:
            trials = _Trials(planner, training, sweep, subject, plan_model(planner, name, subject))
            for arm in training.arms:
                planner.awaited[name, arm] = trials.awaited(arm, *training.stages(arm))


def forecast_notes(plan: Plan) -> Iterator[str]:
    for job in (job for job in plan.pending() if job.step == CHOICE):
        spec = job.spec(ChoiceSpec)
        yield (
            f"{len(spec.order)} trials will choose {', '.join(spec.grid)} for {spec.model}.{spec.arm}. "
            "Until then, its training is forecast with the largest of the values."
        )


@dataclass
class _Trials:
    """Those of one model."""

    planner: Planner
    training: Training
    sweep: Sweep
    subject: Subject
    model: Job

    def awaited(self, arm: str, *stages: TrainingStage) -> tuple[Recipe, dict[str, Job]]:
        """The arm's recipe with stand-ins for what is open in these stages, and the job that chooses each."""
        stand_ins, chosen = Values(), dict[str, Job]()
        for stage in stages:
            if grid := self._grid(arm, stage):
                stand_ins |= {key: _largest(values) for key, values in grid.items()}
                chosen |= dict.fromkeys(grid, self._choice(self.sweep.leader(arm, self.training.arms), stage))
        return with_values(self.training.recipe(arm), stand_ins), chosen

    def _choice(self, arm: str, stage: TrainingStage) -> Job:
        name, grid = f"{self.model.name}.{arm}.{stage}", self._grid(arm, stage)
        examples, recipe = self._examples(arm, stage), self.training.recipe(arm)
        start = self._start(arm, examples) if stage != self.training.arms[arm].first else None
        trials = {}
        for values in candidates(grid):
            spec = self._spec(with_values(recipe, values), stage, continues=bool(start))
            # Named by its settings, so that it keeps its folder when the grid grows.
            own = f"{name}.{digest(spec.hashed())[:8]}"
            trials[own] = self.planner.add(TRIAL, own, spec, model=self.model, adapter=start, examples=examples)
        design = ChoiceSpec(model=self.model.name, arm=arm, stage=stage, grid=grid, order=list(trials))
        return self.planner.add(CHOICE, name, design, trials=trials)

    def _start(self, arm: str, pairs: Job | dict[str, Job]) -> Job:
        """The real SFT may learn the answers to the stories that DPO's trials are scored on. This one does not."""
        recipe, chosen = self.awaited(arm, "sft")
        inputs: dict[str, Any] = {"examples": self._examples(arm, "sft"), "pairs": pairs, "chosen": chosen}
        spec = self._spec(recipe, "sft", continues=False)
        return self.planner.add(TRIAL_START, f"{self.model.name}.{arm}", spec, model=self.model, **inputs)

    def _spec(self, recipe: Recipe, stage: TrainingStage, *, continues: bool) -> TrialSpec:
        _, spec = training_spec(self.subject, recipe, stage, self.training.seeds[0], continues=continues)
        if spec.stage.batch_size % spec.gpus:
            raise TomflowError(
                f"params.yaml: training.sweep.{stage}.batch_size has {spec.stage.batch_size}, which the {spec.gpus} "
                f"GPUs of models.{self.model.name}.training cannot divide. Use multiples of {spec.gpus}."
            )
        settings: dict[str, Any] = spec.model_dump() | {"held_out": self.sweep.held_out}
        settings[stage]["checkpoints"] = []
        return (DpoTrial if stage == "dpo" else SftTrial).model_validate(settings)

    def _examples(self, arm: str, stage: TrainingStage) -> Job | dict[str, Job]:
        settings, model = self.training.stages(arm)[stage], (self.model, self.subject.format)
        return plan_examples(self.planner, arm, self.training.arms[arm], stage, settings, model)

    def _grid(self, arm: str, stage: TrainingStage) -> Grid:
        return self.sweep.grid(self.training.arms[arm], self.training.recipe(arm), stage)


def _largest(values: list[Any]) -> Any:
    return max(values) if all(isinstance(each, int | float) for each in values) else values[0]
