"""Small training runs. One may have processes of its own, and kill itself at a given step."""

import multiprocessing
import os
import signal
from dataclasses import replace
from functools import partial

from tomflow_benchmarks.prompts import example
from tomflow_core.records import Example
from tomflow_grade.reward import reward
from tomflow_models.encoding import Encoder
from tomflow_models.settings import Weights
from tomflow_synth import belief_basics
from tomflow_train.grpo import grpo_trainer
from tomflow_train.loop import train
from tomflow_train.processes import train_on
from tomflow_train.rows import encode_prompts, encode_rows
from tomflow_train.settings import DpoSettings, GrpoSettings, LoraSettings, ModelTraining, SftSettings
from tomflow_train.trainers import Setup, dpo_trainer, sft_trainer

EXAMPLES = [example(item) for item in belief_basics.generate(4, "train")]
UNSEEN = [example(item) for item in belief_basics.generate(2, "test")]
# Of unequal lengths, and with answers of one token, which the tiny model can come upon.
RIDDLES = [
    Example(example_id=str(n), cluster=str(n), prompt=f"{' the' * n} {thing}?\nAnswer:", chosen=f" {answer}")
    for n, (thing, answer) in enumerate([("box", "yes"), ("basket", "no")] * 3)
]


def trainer_for(start, folder, examples=EXAMPLES, *, seed=0, share=True, hardware=None, held_out=(), **changes):
    """DPO if the checkpoint has an adapter or there is a `beta`, and SFT if not. GRPO if there are `samples`."""
    if "samples" in changes:
        return _grpo_trainer_for(start, folder, examples, seed, share, hardware or ModelTraining(), **changes)
    pairs = start.adapter is not None or "beta" in changes
    method, lora = changes.pop("method", "lora"), LoraSettings(rank=8, **changes.pop("lora", {}))
    values = {"examples": len(examples), "learning_rate": 1e-2, "epochs": 1, "accumulation": 1} | changes
    settings = (DpoSettings if pairs else SftSettings)(**values)
    encoder = Encoder(start.base.path, start.format)
    rows, unseen = (encode_rows(each, encoder, settings.max_length, pairs=pairs) for each in (examples, held_out))
    setup = Setup(start, encoder, rows, seed, folder / "state", share, hardware or ModelTraining(), unseen, method)
    return (dpo_trainer if pairs else sft_trainer)(setup, settings, lora if method == "lora" else None)


def _grpo_trainer_for(start, folder, examples, seed, share, hardware, rewarded=None, method="lora", **changes):
    values = {"examples": len(examples), "learning_rate": 1e-2, "format": "answer", "max_tokens": 4} | changes
    settings, encoder = GrpoSettings(**values), Encoder(start.base.path, start.format)
    setup = Setup(start, encoder, encode_prompts(examples, encoder, settings), seed, folder / "state", share, hardware)
    rewarded = rewarded or partial(reward, reasoning=settings.format == "reasoning")
    return grpo_trainer(replace(setup, method=method), settings, LoraSettings(rank=8), rewarded)


def by_length(text, gold, cut_off):
    """A reward that differs even between a random model's replies."""
    return float(len(text))


def watch(trainer):
    """A list that gains each step's batch."""
    batches, score = [], trainer._generate_and_score_completions

    def watched(rows):
        batches.append(score(rows))
        return batches[-1]

    trainer._generate_and_score_completions = watched
    return batches


def sequences(batch):
    prompts, replies = (
        [ids[mask.bool()].tolist() for ids, mask in zip(batch[f"{part}_ids"], batch[f"{part}_mask"], strict=True)]
        for part in ("prompt", "completion")
    )
    return list(zip(prompts, replies, strict=True))


def trained(start, folder, examples=EXAMPLES, progress=lambda *_: None, **changes):
    curves, *_ = train(trainer_for(start, folder, examples, **changes), folder / "adapter", progress)
    result = Weights(folder / "adapter", str(folder))
    return replace(start, **{"base" if changes.get("method") == "full" else "adapter": result}), curves


RESUMABLE = {"epochs": 3, "batch_size": 4, "accumulation": 2, "save_steps": 1, "group_size": 2}


def train_apart(start, folder, hardware=None, fatal_step=None, **changes):
    """Train outside this process, and list the steps that were taken."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tomflow_train.grpo", "tomflow_train.processes"])
    steps = context.SimpleQueue()
    task = (dict(os.environ), steps, start, folder, hardware or ModelTraining(), fatal_step, changes)
    process = context.Process(target=_train_here, args=task)
    process.start()
    process.join(timeout=600)
    process.kill()
    assert process.exitcode == (-signal.SIGKILL if fatal_step else 0)
    return list(iter(lambda: None if steps.empty() else steps.get(), None))


def _train_here(variables, steps, start, folder, hardware, fatal_step, changes):
    def step_taken(step, *_):
        steps.put(step)
        if step == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)

    os.environ.update(variables)
    make_trainer = partial(trainer_for, start, folder, hardware=hardware, **changes)
    train_on(hardware.gpus, make_trainer, folder / "adapter", step_taken)
