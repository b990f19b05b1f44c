"""From stored items and replies back to a model's answers."""

from collections.abc import Mapping
from pathlib import Path

from tomflow.plan.grade import ExamSpec
from tomflow.plan.graph import Job, Plan
from tomflow_benchmarks.exam import Answer, Exam
from tomflow_benchmarks.locating import rules_of
from tomflow_core.records import Item, Reply
from tomflow_core.store import read_manifest
from tomflow_core.tables import read_records


def exams_of(plan: Plan, job: Job, specs: Mapping[str, ExamSpec]) -> list[Exam]:
    items = plan.inputs(job, "items")
    return [
        Exam(
            name,
            rules_of(spec.source, spec.protocol),
            read_items(items[name].directory),
            spec.asking,
            spec.grader,
            spec.matching,
        )
        for name, spec in sorted(specs.items())
    ]


def answers_to(exams: list[Exam], replies: Job) -> list[tuple[Exam, Answer]]:
    """An intermediate checkpoint may have taken only some of the exams."""
    given, taken = read_replies(replies.directory), replies.of_role("requests")
    return [(exam, answer) for exam in exams if exam.name in taken for answer in exam.answers(given)]


def read_items(folder: Path) -> list[Item]:
    items, made = read_records(folder / "items.parquet", Item), read_manifest(folder).settings
    return list(map(rules_of(made.get("source", ""), "default").retag, items))


def read_replies(folder: Path) -> dict[str, Reply]:
    return {reply.request_id: reply for reply in read_records(folder / "replies.parquet", Reply)}
