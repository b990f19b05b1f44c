"""Whether a sweep can be run, and its choice trained with."""

from tomflow.runtime.choices import CHOSEN
from tomflow.runtime.graph import Job, Plan
from tomflow.steps.infer.checks import encoder_of
from tomflow.steps.sweep.plan import ChoiceSpec, DpoTrial, TrialSpec
from tomflow.steps.sweep.split import split_of
from tomflow.steps.train.examples import examples_of
from tomflow.steps.train.plan import TrainingSpec
from tomflow.study.sweeps import candidates, nested
from tomflow_core.errors import TomflowError
from tomflow_train.rows import encode_rows


def on_split(plan: Plan, job: Job) -> None:
    spec, split = job.spec(TrialSpec), split_of(plan, job)
    scored = [each for story in split.scored for each in story] if "pairs" not in job.inputs else []
    for examples in (split.trained, scored):
        encode_rows(examples, encoder_of(plan, job), spec.stage.max_length, pairs=isinstance(spec, DpoTrial))


def on_choice(plan: Plan, job: Job) -> None:
    """Whichever values win, training must reach the steps at which it is to be tested."""
    spec = job.spec(ChoiceSpec)
    finals = (each for each in plan.of_kind(spec.stage) if job.id in each.of_role(CHOSEN).values())
    for final in {tuple(each.of_role("examples").values()): each for each in finals}.values():
        if not (settings := final.spec(TrainingSpec).stage).checkpoints:
            continue
        examples, late = examples_of(plan, final)[0], max(settings.checkpoints)
        rows = len(encode_rows(examples, encoder_of(plan, final), settings.max_length, pairs=spec.stage == "dpo"))
        for values in candidates({key: spec.grid[key] for key in final.of_role(CHOSEN)}):
            if late > (steps := settings.model_copy(update=nested(values).get(spec.stage)).steps(rows)):
                raise TomflowError(
                    f"training.{spec.stage}.checkpoints has step {late}, but with some values of the sweep training "
                    f"ends at step {steps}. Remove that checkpoint, or those values."
                )
