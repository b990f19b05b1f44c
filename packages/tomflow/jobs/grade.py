"""The judge's scores, and the verdicts."""

from collections import Counter
from pathlib import Path

from tomflow.jobs.checkpoints import open_engine
from tomflow.jobs.task import Task
from tomflow.plan.grade import JudgmentsSpec, VerdictsSpec
from tomflow_benchmarks.prompts import request_id
from tomflow_benchmarks.scoring import verdict
from tomflow_core.errors import TomflowError
from tomflow_core.records import Item, Judgment, Reply, Verdict
from tomflow_core.tables import read_records, write_records
from tomflow_grade.rubric_judge import RubricJudge, control_scores
from tomflow_grade.text import final_text


class ReplyJudgment(Judgment):
    checkpoint: str
    request_id: str


def judgments(task: Task) -> None:
    spec = task.spec(JudgmentsSpec)
    items = {request_id(name, item, "generate"): item for name, item in _items(task)}
    answers = {
        (checkpoint, name): (items[name], text)
        for checkpoint, folder in sorted(task.inputs("replies").items())
        for name, reply in _replies(folder).items()
        if name in items and (text := final_text(reply.text))
    }
    with open_engine(task, spec) as engine:
        judge = RubricJudge(engine, spec.judging)
        given = judge.judge(list(answers.values()))
        if len(items) > 1:
            task.facts["control"] = control_scores(judge, list(items.values()))
    rows = [
        ReplyJudgment(checkpoint=checkpoint, request_id=name, **judgment.model_dump())
        for (checkpoint, name), judgment in zip(answers, given, strict=True)
    ]
    for checkpoint in task.inputs("replies"):
        failures = Counter(row.note for row in rows if row.checkpoint == checkpoint and row.score is None)
        if failures.total() > spec.judging.max_unjudged * len(items):
            reasons = "; ".join(f"{count}: {note}" for note, count in failures.most_common())
            raise TomflowError(
                f"{failures.total()} of {checkpoint}'s {len(items)} free answers could not be judged ({reasons}). "
                "Use a stronger grading.judge, in its own `format`, or raise grading.max_unjudged."
            )
    write_records(task.out / "judgments.parquet", ReplyJudgment, rows)
    task.facts["unjudged"] = sum(row.score is None for row in rows)


def verdicts(task: Task) -> None:
    spec = task.spec(VerdictsSpec)
    replies = _replies(task.input("replies"))
    judged = {
        row.request_id: row
        for folder in task.inputs("judgments").values()
        for row in read_records(folder / "judgments.parquet", ReplyJudgment)
        if row.checkpoint == spec.checkpoint
    }
    rows = []
    for name, item in _items(task):
        for mode in dict.fromkeys(spec.asking[name].modes):
            asked = request_id(name, item, mode)
            rows.append(verdict(name, item, spec.asking[name], mode, replies[asked], judged.get(asked)))
    write_records(task.out / "verdicts.parquet", Verdict, rows)
    task.facts.update(Counter(str(row.status) for row in rows))


def _items(task: Task) -> list[tuple[str, Item]]:
    folders = sorted(task.inputs("items").items())
    return [(name, item) for name, folder in folders for item in read_records(folder / "items.parquet", Item)]


def _replies(folder: Path) -> dict[str, Reply]:
    return {reply.request_id: reply for reply in read_records(folder / "replies.parquet", Reply)}
