"""SFT and DPO."""

import os
from typing import Any

from tomflow import layout
from tomflow.jobs.checkpoints import checkpoint_of
from tomflow.jobs.task import Task
from tomflow.plan.train import DpoSpec, SftSpec
from tomflow_core.hashing import digest
from tomflow_core.records import Example
from tomflow_core.store import read_manifest
from tomflow_core.tables import read_records, write_table
from tomflow_models.encoding import Encoder
from tomflow_train.loop import train
from tomflow_train.rows import encode_rows
from tomflow_train.settings import StageSettings
from tomflow_train.trainers import Setup, dpo_trainer, sft_trainer


def sft(task: Task) -> None:
    spec = task.spec(SftSpec)
    _train(task, sft_trainer(_setup(task, spec.sft, spec.seed), spec.sft, spec.lora))


def dpo(task: Task) -> None:
    spec = task.spec(DpoSpec)
    _train(task, dpo_trainer(_setup(task, spec.dpo, spec.seed), spec.dpo))


def _setup(task: Task, settings: StageSettings, seed: int) -> Setup:
    # One process trains on one GPU, and trl refuses to start if it sees more.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    start = checkpoint_of(task.plan, task.job)
    encoder = Encoder(start.base.path, start.format)
    examples = read_records(task.input("examples") / "examples.parquet", Example)
    rows = encode_rows(examples, encoder, settings.max_length, pairs=task.job.kind == "dpo")
    task.dropped["longer than max_length or the model's context"] = len(examples) - len(rows)
    tokens = sum(len(row.prompt) + len(answer) for row in rows for answer in row.answers)
    task.facts.update(given=len(examples), trained=len(rows), tokens=tokens)
    # Named by the inputs' bytes too, so that training never resumes on data or weights that were made again.
    inputs = [read_manifest(task.input(role)).content for role in sorted(task.job.inputs)]
    state = layout.TRAINER_STATE / f"{task.job.id}.{digest([task.job.fingerprint, inputs])[:16]}"
    task.leftovers.append(state)
    return Setup(start, encoder, rows, seed, state)


def _train(task: Task, trainer: Any) -> None:
    curves = train(trainer, task.out / "adapter", task.progress)
    write_table(task.out / "curves.parquet", curves)
    task.facts["steps"] = len(curves)
