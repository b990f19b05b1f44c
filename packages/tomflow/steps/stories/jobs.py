"""Retelling belief stories, and searching for those that a checkpoint fails."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from tomflow.runtime.loading import ModelFacts
from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.infer.engines import open_engine
from tomflow.steps.stories.plan import CALLS, RetellingSpec, SearchFacts, SearchSpec
from tomflow_benchmarks import prompts
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_benchmarks.exam import Exam
from tomflow_benchmarks.scoring import verdict
from tomflow_core.protocols import Engine
from tomflow_core.records import Item
from tomflow_core.tables import write_records
from tomflow_models.reasoning import answer_in_steps
from tomflow_synth.stories import search as searching
from tomflow_synth.stories.retelling import retell
from tomflow_synth.stories.spaces import SPACES


def retelling(task: Task) -> None:
    spec, items = task.spec(RetellingSpec), read_items(task.input("items"))
    with open_engine(task, spec) as engine:

        def read(asked: Sequence[Item]) -> list[bool]:
            return [score == 1 for score in _scores(engine, spec, asked)]

        retold = retell(engine, items, spec.retelling, plain=spec.format == "plain", read=read)
    task.dropped.update({f"drafts: {reason}": count for reason, count in retold.rejected.most_common()})
    writer = task.graph.input(task.job, "model").facts(ModelFacts).resolved
    _store(task, retold.items, f"{retold.kept} stories retold by {writer}, and the others as they were")


def search(task: Task) -> None:
    spec = task.spec(SearchSpec)
    with open_engine(task, spec) as engine:

        def accuracy(stories: Sequence[Sequence[Item]]) -> list[float]:
            scores = iter(_scores(engine, spec, [item for story in stories for item in story]))
            return [fmean(next(scores) for _ in story) for story in stories]

        if spec.search.goal == "failure":
            from tomflow_synth.stories.first_failures import first_failures

            found = first_failures(partial(_scores, engine, spec), spec.search, SPACES[spec.source])
            write_records(task.out / CALLS, searching.Call, found.asked)
        else:
            found = searching.search(accuracy, spec.search, SPACES[spec.source])
    task.note(SearchFacts(calls=(calls := found.calls)))
    made = f"searched against {spec.against}, with {calls['search']} questions for A* and {calls['random']} at random"
    _store(task, found.items, made)


def _scores(engine: Engine, spec: RetellingSpec | SearchSpec, items: Sequence[Item]) -> list[float]:
    """Each item's, as the study will score it."""
    exam = Exam(spec.source, BENCHMARKS[spec.source], list(items), spec.asking)
    asked = prompts.requests(exam.name, items, spec.asking, plain=spec.format == "plain")
    scores = defaultdict(list)
    for answer in exam.answers({reply.request_id: reply for reply in answer_in_steps(engine, asked)}):
        scores[answer.trial.item.item_id].append(verdict(exam, answer).score or 0.0)
    return [fmean(scores[item.item_id]) for item in items]


def _store(task: Task, items: list[Item], made: str) -> None:
    write_records(task.out / "items.parquet", Item, items)
    task.note(DataFacts(rows=len(items), stories=len({item.context for item in items}), made=made))
