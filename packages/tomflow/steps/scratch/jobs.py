"""Teaching a model its curriculum."""

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.scratch.lessons import lessons_of, texts_of
from tomflow.steps.scratch.plan import ScratchFacts
from tomflow.study.scratch import Scratch
from tomflow_core.tables import write_table


def scratch(task: Task) -> None:
    spec = task.spec(Scratch)
    examples = list(lessons_of(task.job.name, spec))

    from tomflow_train.scratch import Lesson, teach
    from tomflow_train.word_tokenizer import word_tokenizer

    tokenizer = word_tokenizer(texts_of(spec))
    lessons = [Lesson(own, lesson.steps) for own, lesson in zip(examples, spec.curriculum, strict=True)]
    taught = teach(task.out / "weights", spec, tokenizer, lessons, task.progress)
    write_table(task.out / "curves.parquet", taught.curves)
    sizes = {
        "n_examples": [len(own) for own in examples],
        "n_stories": [len({each.cluster for each in own}) for own in examples],
    }
    write_table(task.out / "lessons.parquet", pl.DataFrame(sizes).with_row_index("lesson", 1).cast(pl.Int64))
    task.note(ScratchFacts(parameters=taught.parameters, tokens=tokenizer.get_vocab_size()))
