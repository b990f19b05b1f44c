"""The examples of a curriculum."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from tomflow.runtime.graph import Job
from tomflow.steps.scratch.plan import SCRATCH
from tomflow.study.scratch import Scratch
from tomflow.study.training_sets import TRAINING_SETS
from tomflow_benchmarks.benchmark import tagged
from tomflow_benchmarks.prompts import example
from tomflow_core.errors import TomflowError
from tomflow_core.records import Example, Item

_STORIES_FOR_WORDS = 200


def lessons_of(name: str, spec: Scratch) -> Iterator[list[Example]]:
    """`name` is the model's."""
    written = cache(_written)
    for number, lesson in enumerate(spec.curriculum):
        try:
            items = tagged(written(lesson.data, lesson.stories), lesson.data, lesson.where, lesson.without)
        except TomflowError as error:
            raise TomflowError(f"params.yaml: models.{name}.scratch.curriculum.{number}: {error}") from None
        yield list(map(example, items))


def lesson_problems(jobs: Iterable[Job]) -> list[str]:
    """For `tomflow check`."""
    problems = []
    for job in (job for job in jobs if job.step == SCRATCH):
        try:
            list(lessons_of(job.name, job.spec(Scratch)))
        except TomflowError as error:
            problems.append(str(error))
    return problems


def texts_of(spec: Scratch) -> Iterator[str]:
    """For the tokenizer. They hold the withheld questions too, so models that differ in those have the same tokens."""
    for generator in spec.generators:
        yield from (each.prompt + each.chosen for each in map(example, _written(generator, _STORIES_FOR_WORDS)))


def _written(generator: str, stories: int) -> list[Item]:
    return TRAINING_SETS[generator].load(Path(), stories).items
