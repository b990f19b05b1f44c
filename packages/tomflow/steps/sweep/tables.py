"""Every trial, and how far it is from the one that was chosen."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from tomflow.runtime.choices import CHOSEN
from tomflow.runtime.features import Table
from tomflow.runtime.graph import Job
from tomflow.runtime.task import Task
from tomflow.steps.stats.evidence import Evidence
from tomflow.steps.sweep.choice import LOSSES, ChoiceFacts, TrialFacts
from tomflow.steps.sweep.plan import CHOICE, ChoiceSpec, TrialSpec
from tomflow.steps.train.plan import TrainingFacts, trainings
from tomflow.study.sweeps import Grid, Values, candidates, nested
from tomflow_core.tables import read_table
from tomflow_report.cells import Row, plain
from tomflow_stats.comparison import columns

_SETTINGS = columns(pl.Float64, "learning_rate beta") | columns(pl.Int64, "epochs batch_size rank")
_SCHEMA = (
    columns(pl.String, "model arm stage trial tried")
    | _SETTINGS
    | columns(pl.Boolean, "chosen diverged")
    | columns(pl.Float64, "loss gap ci_low ci_high answer_loss")
    | columns(pl.Int64, "n_trained n_steps n_held_out n_stories")
    | columns(pl.String, "lowest highest used_by")
)
_LEAST = {"epochs": 1, "batch_size": 1, "accumulation": 1, "warmup_steps": 0, "rank": 1, "dropout": 0}
"""Below these nothing can be tried."""


def spelled(values: Values) -> str:
    def one(value: Any) -> str:
        if isinstance(value, list):
            return " and ".join(value)
        return f"{value:g}" if isinstance(value, float) else "unset" if value is None else str(value)

    return ", ".join(f"{words(name)} {one(value)}" for part in nested(values).values() for name, value in part.items())


def words(name: str) -> str:
    return name.replace("_", " ")


def gap_cell(row: Row) -> str | None:
    if row["chosen"] or row["diverged"]:
        return None
    return f"{row['gap']:#.3g}" + (
        f" [{row['ci_low']:#.3g}, {row['ci_high']:#.3g}]" if row["ci_low"] is not None else ""
    )


TABLES = (
    Table(
        "sweep",
        _SCHEMA,
        {
            "Model": plain("model"),
            "Arm": plain("arm"),
            "Stage": lambda row: row["stage"].upper(),
            "Tried": lambda row: spelled(json.loads(row["tried"])),
            "Outcome": lambda row: "chosen" if row["chosen"] else "diverged" if row["diverged"] else "",
        },
        {"Held-out loss": lambda row: None if row["diverged"] else f"{row['loss']:#.3g}", "Above the chosen": gap_cell},
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    labels = evidence.spec.checkpoints
    trained = trainings(task.graph, labels)
    rows: list[Row] = []
    for job in task.sources(CHOICE.kind).values():
        users = (e.arm for e in labels if e.name in trained and job.id in trained[e.name].of_role(CHOSEN).values())
        rows += _rows(task, job, ", ".join(dict.fromkeys(map(str, users))), evidence.spec.stats.confidence)
    return {"sweep": pl.DataFrame(rows, schema=_SCHEMA)}


def _rows(task: Task, choice: Job, used_by: str, confidence: float) -> Iterator[Row]:
    spec, facts, trials = choice.spec(ChoiceSpec), choice.facts(ChoiceFacts), task.graph.inputs(choice, "trials")
    best = read_table(trials[facts.winner].directory / LOSSES)
    for name, values in zip(spec.order, candidates(spec.grid), strict=True):
        trial, loss = trials[name], trials[name].facts(TrialFacts).loss
        used = trial.spec(TrialSpec)
        settings = used.stage.model_dump() | (used.lora.model_dump() if used.lora else {})
        row: Row = spec.model_dump(include={"model", "arm", "stage"}) | {key: settings.get(key) for key in _SETTINGS}
        row |= {"trial": name, "tried": json.dumps(values), "chosen": name == facts.winner, "diverged": loss is None}
        row |= {"loss": loss, "n_held_out": len(best), "n_stories": best["story"].n_unique()}
        if loss is not None:
            own, training = read_table(trial.directory / LOSSES), trial.facts(TrainingFacts)
            row |= {"answer_loss": own["answer_loss"].mean(), "n_trained": training.trained, "n_steps": training.steps}
            row |= gap((own["loss"] - best["loss"]).to_numpy(), best["story"].to_numpy(), confidence)
        if row["chosen"]:
            row |= edges(spec.grid, values) | {"used_by": used_by, "ci_low": None, "ci_high": None}
        yield row


def gap(differences: np.ndarray, stories: np.ndarray, confidence: float) -> Row:
    """The mean of paired differences, with a t interval whose variance is clustered by story."""
    mean, (names, story) = float(differences.mean()), np.unique(stories, return_inverse=True)
    if (count := len(names)) < 2:
        return {"gap": mean}
    variance = np.sum(np.bincount(story, differences - mean) ** 2) * count / (count - 1) / len(differences) ** 2
    reach = float(stdtrit(count - 1, (1 + confidence) / 2) * np.sqrt(variance))
    return {"gap": mean, "ci_low": mean - reach, "ci_high": mean + reach}


def edges(grid: Grid, chosen: Values) -> Row:
    """The settings whose chosen value is the lowest or the highest that was tried, if one beyond it could be."""
    lowest, highest = [], []
    for part, settings in nested(chosen).items():
        for name, value in settings.items():
            numbers = [each for each in nested(grid)[part][name] if isinstance(each, int | float)]
            if value in numbers:
                # Leaving a setting unset, such as NEFTune's noise, is as low as it goes.
                floor = value == _LEAST.get(name) or None in nested(grid)[part][name]
                lowest += [name] * (value == min(numbers) and not floor)
                highest += [name] * (value == max(numbers))
    return {"lowest": ", ".join(lowest) or None, "highest": ", ".join(highest) or None}
