"""From stored items and replies back to a model's answers."""

from pathlib import Path

import polars as pl

from tomflow.runtime.graph import Graph, Job
from tomflow.steps.data.jobs import read_items
from tomflow.steps.grade.specs import Examining, VerdictsSpec
from tomflow_benchmarks.exam import Answer, Exam
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_core.records import Reply
from tomflow_core.tables import read_records, read_table


def exams_of(graph: Graph, job: Job) -> list[Exam]:
    items = graph.inputs(job, "items")
    return [
        Exam(
            name,
            benchmark_named(spec.source, spec.protocol),
            read_items(items[name].directory),
            spec.asking,
            spec.grader,
            spec.matching,
        )
        for name, spec in sorted(job.spec(Examining).exams.items())
    ]


def answers_to(exams: list[Exam], replies: Job) -> list[tuple[Exam, Answer]]:
    """An intermediate checkpoint may have taken only some of the exams."""
    given, taken = read_replies(replies.directory), replies.of_role("requests")
    return [(exam, answer) for exam in exams if exam.name in taken for answer in exam.answers(given)]


def read_replies(folder: Path) -> dict[str, Reply]:
    return {reply.request_id: reply for reply in read_records(folder / "replies.parquet", Reply)}


def verdicts_of(job: Job) -> tuple[str, pl.DataFrame]:
    """With the name of their checkpoint."""
    return job.spec(VerdictsSpec).checkpoint, read_table(job.directory / "verdicts.parquet")
