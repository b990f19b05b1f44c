"""Small training runs. As a script, one that kills itself at a given step."""

import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

from tomflow_benchmarks.prompts import example
from tomflow_models.encoding import Encoder
from tomflow_models.settings import Checkpoint, Weights
from tomflow_synth import belief_stories
from tomflow_train.loop import train
from tomflow_train.rows import encode_rows
from tomflow_train.settings import DpoSettings, LoraSettings, SftSettings
from tomflow_train.trainers import Setup, dpo_trainer, sft_trainer

EXAMPLES = [example(item) for item in belief_stories.generate(4, "train")]


def trainer_for(start, folder, examples=EXAMPLES, *, seed=0, share=True, **changes):
    """DPO if the checkpoint has an adapter, and SFT if not."""
    pairs = start.adapter is not None
    values = {"examples": len(examples), "learning_rate": 1e-2, "epochs": 1, "accumulation": 1} | changes
    settings = (DpoSettings if pairs else SftSettings)(**values)
    encoder = Encoder(start.base.path, start.format)
    rows = encode_rows(examples, encoder, settings.max_length, pairs=pairs)
    setup = Setup(start, encoder, rows, seed, folder / "state", share)
    return dpo_trainer(setup, settings) if pairs else sft_trainer(setup, settings, LoraSettings(rank=8))


def trained(start, folder, examples=EXAMPLES, progress=lambda *_: None, **changes):
    curves = train(trainer_for(start, folder, examples, **changes), folder / "adapter", progress)
    return replace(start, adapter=Weights(folder / "adapter", str(folder))), curves


RESUMABLE = {"epochs": 3, "batch_size": 4, "accumulation": 2, "save_steps": 1, "group_size": 2}

if __name__ == "__main__":
    fatal_step, folder, base, *adapter = sys.argv[1:]
    start = Checkpoint(Weights(Path(base), ""), Weights(Path(adapter[0]), "") if adapter else None)

    def die(step, *_):
        if step == int(fatal_step):
            os.kill(os.getpid(), signal.SIGKILL)

    trained(start, Path(folder), progress=die, **RESUMABLE)
