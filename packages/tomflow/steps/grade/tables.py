"""The judges' agreement with people, and the reports of official scorers."""

import polars as pl

from tomflow.runtime.features import Table
from tomflow.runtime.task import Task
from tomflow.steps.grade.calibrate import AGREEMENT_SCHEMA, agreement_in
from tomflow.steps.grade.plan import VERDICTS
from tomflow.steps.grade.specs import VerdictsFacts, VerdictsSpec
from tomflow.steps.stats.evidence import Evidence
from tomflow_report.cells import CHECKPOINT, named_test, plain, with_interval
from tomflow_stats.comparison import columns

_OFFICIAL = columns(pl.String, "checkpoint benchmark key") | columns(pl.Float64, "value")
TABLES = (
    Table(
        "agreement",
        AGREEMENT_SCHEMA,
        {
            "Scorer": plain("judge"),
            "Kind": plain("grader"),
            "Against": plain("scored_by"),
            "Test": plain("benchmark"),
        },
        {"Kappa": with_interval("kappa", signed=False), "Answers": plain("n_answers")},
    ),
    Table(
        "official",
        _OFFICIAL,
        {**CHECKPOINT, "Test": named_test, "Key": plain("key")},
        {"Value": lambda row: None if row["value"] is None else f"{row['value']:g}"},
    ),
)


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    return {"agreement": agreement_in(task), "official": _official(task)}


def _official(task: Task) -> pl.DataFrame:
    """A count of each kind of error is a row of its own."""
    rows = []
    for job in task.sources(VERDICTS.kind).values():
        for benchmark, report in job.facts(VerdictsFacts).official.items():
            for key, value in report.items():
                values = {f"{key}:{kind}": n for kind, n in value.items()} if isinstance(value, dict) else {key: value}
                rows += [
                    (job.spec(VerdictsSpec).checkpoint, benchmark, k, v)
                    for k, v in values.items()
                    if not isinstance(v, str)
                ]
    return pl.DataFrame(rows, schema=_OFFICIAL, orient="row")
