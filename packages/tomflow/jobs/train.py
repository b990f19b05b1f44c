"""SFT, DPO and GRPO."""

import shutil
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from tomflow.jobs.checkpoints import checkpoint_of
from tomflow.jobs.examples import examples_of
from tomflow.jobs.task import Task
from tomflow.jobs.trainer_state import TRAINING_ID, state_of
from tomflow.outdated import is_corrected
from tomflow.plan.train import DpoSpec, GrpoSpec, SftSpec, TrainingSpec
from tomflow_core.files import write_atomically
from tomflow_core.tables import write_table
from tomflow_grade.reward import reward
from tomflow_models.encoding import Encoder
from tomflow_models.settings import ENCODING
from tomflow_train.grpo import grpo_trainer
from tomflow_train.processes import train_on
from tomflow_train.rows import encode_prompts, encode_rows
from tomflow_train.settings import GrpoSettings, StageSettings
from tomflow_train.trainers import Setup, dpo_trainer, sft_trainer

_ENCODED = f"encoding{ENCODING['encoding']}"
"""A file in a trainer's state, so that training never resumes on other tokens than it began with."""


def sft(task: Task) -> None:
    spec = task.spec(SftSpec)
    _train(task, spec, spec.sft, partial(sft_trainer, settings=spec.sft, lora=spec.lora))


def dpo(task: Task) -> None:
    spec = task.spec(DpoSpec)
    _train(task, spec, spec.dpo, partial(dpo_trainer, settings=spec.dpo))


def grpo(task: Task) -> None:
    spec = task.spec(GrpoSpec)
    rewarded = partial(reward, reasoning=spec.grpo.format == "reasoning")
    _train(task, spec, spec.grpo, partial(grpo_trainer, settings=spec.grpo, lora=spec.lora, reward=rewarded))


def _train(task: Task, spec: TrainingSpec, settings: StageSettings, trainer: Callable[[Setup], Any]) -> None:
    start = checkpoint_of(task.plan, task.job)
    encoder = Encoder(start.base.path, start.format)
    examples, unseen = examples_of(task.plan, task.job)
    rows, held_out = (
        encode_prompts(each, encoder, settings)
        if isinstance(settings, GrpoSettings)
        else encode_rows(each, encoder, settings.max_length, pairs=task.job.kind == "dpo")
        for each in (examples, unseen)
    )
    task.dropped["longer than max_length or the model's context"] = len(examples) - len(rows)
    # Every GPU needs its part of an epoch's last batch, so accelerate fills it with the epoch's first examples.
    repeated = -len(rows) % settings.batch_size if spec.gpus > 1 else 0
    task.facts.update(given=len(examples), trained=len(rows), repeated=repeated, held_out=len(held_out))

    state = state_of(task.plan, task.job)
    if state.exists() and not (state / _ENCODED).exists() and is_corrected(task.job.kind, encoder):
        shutil.rmtree(state)
    write_atomically(state / _ENCODED, "")
    if not (state / TRAINING_ID).exists():
        write_atomically(state / TRAINING_ID, uuid.uuid4().hex[:16])
    task.leftovers.append(state)
    setup = Setup(start, encoder, rows, spec.seed, state, hardware=spec.hardware, held_out=held_out)
    curves, sharing, kept = train_on(spec.gpus, partial(trainer, setup), task.out / "adapter", task.progress)
    write_table(task.out / "curves.parquet", curves)
    if isinstance(settings, GrpoSettings):
        # As in DPO, they are those of one epoch, and a prompt counts once for each of its replies.
        answers = round(curves["sampled_tokens"].sum() / settings.epochs)
        tokens = answers + settings.samples * sum(len(row.prompt) for row in rows)
    else:
        answers = sum(len(answer) for row in rows for answer in row.answers)
        tokens = sum(row.tokens for row in rows)
    task.facts.update(ENCODING, tokens=tokens, answer_tokens=answers)
    task.facts.update(steps=len(curves), kept=kept, sharing=sharing, training_id=(state / TRAINING_ID).read_text())
