"""Running a trainer to its end, from wherever a killed job left it."""

import math
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from transformers import TrainerCallback

from tomflow_core.errors import TomflowError
from tomflow_core.protocols import Progress
from tomflow_train.curves import append_live, curves
from tomflow_train.snapshots import Snapshots

_COMPLETE = "complete"


class DivergedError(TomflowError):
    pass


class Trained(NamedTuple):
    curves: pl.DataFrame
    """One row for each optimiser step."""
    sharing: str
    """Whether stories were shared, and why not."""
    kept: int
    """The step that the adapter is from."""
    vllm: str | None
    """Its version, if it drew the replies."""


def train(trainer: Any, adapter: Path, progress: Progress) -> Trained:
    """Write the adapter, or in full fine-tuning the model, to a folder.

    With several processes, each calls this, and only the first writes.
    """
    snapshots = Snapshots(trainer)
    trainer.add_callback(_Watch(progress))
    trainer.add_callback(snapshots)
    trainer.train(resume_from_checkpoint=_last_complete(Path(trainer.args.output_dir), trainer.accelerator))
    return Trained(curves(trainer.state.log_history), trainer.sharing, snapshots.publish(adapter), trainer.vllm)


class _Watch(TrainerCallback):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: object) -> None:
        if not math.isfinite(loss := logs.get("loss", logs.get("eval_loss", 0.0))):
            raise DivergedError(
                f"The loss is {loss} at step {state.global_step}. "
                "Lower `learning_rate`, or use `dtype: bfloat16` or `float32`."
            )
        if "loss" in logs and state.is_world_process_zero:
            append_live(Path(args.output_dir), logs | {"step": state.global_step})
            shown = "reward" if "reward" in logs else "loss"
            self._progress(state.global_step, state.max_steps, f"{shown} {logs[shown]:.3f}")

    def on_save(self, args: Any, state: Any, control: Any, **_: object) -> None:
        args.distributed_state.wait_for_everyone()
        (Path(args.output_dir) / f"checkpoint-{state.global_step}" / _COMPLETE).touch()


def _last_complete(state: Path, accelerator: Any) -> str | None:
    """A job killed while saving leaves a folder that only looks like a checkpoint."""
    if accelerator.is_main_process:
        for folder in state.glob("checkpoint-*"):
            if not (folder / _COMPLETE).exists():
                shutil.rmtree(folder)
    accelerator.wait_for_everyone()
    return max(map(str, state.glob("checkpoint-*")), key=lambda path: int(path.rpartition("-")[2]), default=None)
