"""Choosing the trial with the lowest loss on the held-out stories."""

import json

from tomflow.runtime.choices import Chosen
from tomflow.runtime.task import Task
from tomflow.steps.sweep.plan import ChoiceSpec
from tomflow.study.sweeps import candidates
from tomflow_core.errors import TomflowError
from tomflow_core.store import Facts

LOSSES = "losses.parquet"


class TrialFacts(Facts):
    loss: float | None = None
    """The mean over the held-out examples. None if it diverged."""


class ChoiceFacts(Chosen):
    winner: str


def choice(task: Task) -> None:
    """Of equal trials, the first in the grid wins."""
    spec, trials = task.spec(ChoiceSpec), task.sources("trials")
    losses = {name: loss for name in spec.order if (loss := trials[name].facts(TrialFacts).loss) is not None}
    if not losses:
        raise TomflowError(
            f"All {len(trials)} trials of {spec.stage.upper()} for {spec.model}.{spec.arm} diverged. Add a lower "
            f"`learning_rate` to training.sweep.{spec.stage}, or use `dtype: bfloat16` or `float32`."
        )
    winner = min(losses, key=losses.__getitem__)
    values = candidates(spec.grid)[spec.order.index(winner)]
    # What descends from a result is checked against its files, so a choice that is made again must show in them.
    (task.out / "chosen.json").write_text(json.dumps({"format": 1, "values": values}, indent=2) + "\n")
    task.note(ChoiceFacts(values=values, winner=winner))
