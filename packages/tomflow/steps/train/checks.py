"""Whether an arm can be trained as it is set."""

from tomflow.runtime.graph import Job, Plan
from tomflow.steps.infer.checks import encoder_of
from tomflow.steps.train.examples import examples_of
from tomflow.steps.train.plan import DPO, GrpoSpec, TrainingSpec
from tomflow_core.errors import TomflowError
from tomflow_train.rows import encode_prompts, encode_rows
from tomflow_train.settings import StageSettings


def on_examples(plan: Plan, job: Job) -> None:
    pairs, settings = job.step == DPO, job.spec(TrainingSpec).stage
    rows, held_out = (
        encode_rows(each, encoder_of(plan, job), settings.max_length, pairs=pairs) for each in examples_of(plan, job)
    )
    if settings.early_stopping and not held_out:
        raise TomflowError("Every held-out story is also trained on, by another part of the mix.")
    _require_reached(job, settings, len(rows))


def on_problems(plan: Plan, job: Job) -> None:
    settings = job.spec(GrpoSpec).grpo
    _require_reached(job, settings, len(encode_prompts(examples_of(plan, job)[0], encoder_of(plan, job), settings)))


def _require_reached(job: Job, settings: StageSettings, rows: int) -> None:
    if (late := max(settings.checkpoints, default=0)) > (steps := settings.steps(rows)):
        raise TomflowError(f"training.{job.kind}.checkpoints has step {late}, but training ends at step {steps}.")
