"""Each training's examples, tokens and steps."""

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.stats.evidence import Evidence
from tomflow.steps.train.plan import TrainingFacts, trainings
from tomflow_report.cells import CHECKPOINT, plain
from tomflow_stats.comparison import columns

_COUNTS = ("given", "trained", "held_out", "tokens", "answer_tokens", "steps")
_SCHEMA = columns(pl.String, "checkpoint") | columns(pl.Int64, " ".join(f"n_{name}" for name in _COUNTS) + " step")
TABLES = (
    Table(
        "training",
        _SCHEMA,
        CHECKPOINT,
        {
            "Examples given": plain("n_given"),
            "Trained on": plain("n_trained"),
            "Held out": plain("n_held_out"),
            "Tokens in an epoch": plain("n_tokens"),
            "Of answers": plain("n_answer_tokens"),
            "Steps": plain("n_steps"),
            "Step kept": plain("step"),
        },
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    rows = []
    for name, job in trainings(task.graph, evidence.spec.checkpoints).items():
        facts = job.facts(TrainingFacts)
        rows.append((name, *(getattr(facts, count) for count in _COUNTS), facts.last_kept))
    return {"training": pl.DataFrame(rows, schema=_SCHEMA, orient="row")}
