"""Running a trainer to its end, from wherever a killed job left it."""

import json
import math
import shutil
from pathlib import Path
from typing import Any

import polars as pl
from transformers import TrainerCallback

from tomflow_core.errors import TomflowError
from tomflow_core.protocols import Progress

_COMPLETE = "complete"
_CURVES = {"loss": "loss", "learning_rate": "learning_rate", "rewards/accuracies": "preference_accuracy"}


def train(trainer: Any, adapter: Path, progress: Progress) -> pl.DataFrame:
    """Write the adapter to a folder, and return the curves: one row for each optimiser step."""
    trainer.add_callback(_Watch(progress))
    trainer.train(resume_from_checkpoint=_last_complete(Path(trainer.args.output_dir)))
    _save(trainer.model, adapter)
    logs = [log for log in trainer.state.log_history if "loss" in log]
    curves = {name: [float(log[key]) for log in logs] for key, name in _CURVES.items() if key in logs[0]}
    return pl.DataFrame({"step": [log["step"] for log in logs], **curves})


class _Watch(TrainerCallback):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: object) -> None:
        if "loss" not in logs:
            return
        if not math.isfinite(logs["loss"]):
            raise TomflowError(
                f"The loss is {logs['loss']} at step {state.global_step}. "
                "Lower `learning_rate`, or use `dtype: bfloat16` or `float32`."
            )
        self._progress(state.global_step, state.max_steps, f"loss {logs['loss']:.3f}")

    def on_save(self, args: Any, state: Any, control: Any, **_: object) -> None:
        (Path(args.output_dir) / f"checkpoint-{state.global_step}" / _COMPLETE).touch()


def _last_complete(state: Path) -> str | None:
    """A job killed while saving leaves a folder that only looks like a checkpoint."""
    complete = []
    for folder in state.glob("checkpoint-*"):
        if (folder / _COMPLETE).exists():
            complete.append(folder)
        else:
            shutil.rmtree(folder)
    return str(max(complete, key=lambda folder: int(folder.name.rpartition("-")[2]))) if complete else None


def _save(model: Any, adapter: Path) -> None:
    """Equal weights give equal bytes: peft writes a set in arbitrary order, and this machine's path to the model."""
    model.save_pretrained(adapter, save_embedding_layers=False)
    (adapter / "README.md").unlink(missing_ok=True)
    path = adapter / "adapter_config.json"
    config = json.loads(path.read_bytes())
    config |= {"target_modules": sorted(config["target_modules"]), "base_model_name_or_path": None}
    path.write_text(json.dumps(config, indent=2, sort_keys=True))
