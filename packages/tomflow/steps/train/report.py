"""What the report says of training, beside its methods."""

from tomflow.runtime.task import Task
from tomflow.study.schema import Study
from tomflow.study.unmatched import rounding_notes, unmatched_notes
from tomflow_report.content import Content, Notes, Section, Tables
from tomflow_report.names import Names
from tomflow_train.settings import MOST_WEIGHT


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    cautions, training = [*unmatched_notes(study, names.arm), *rounding_notes(study)], study.training
    grpo = [each for arm in training.arms if (each := training.recipe(arm).grpo)] if training else []
    templates = [text for entry in study.benchmarks.values() for text in entry.templates.values()]
    if any(each.format == "reasoning" for each in grpo) and not any("<think>" in text for text in templates):
        cautions.append(
            "GRPO rewarded reasoning in tags, but no test asks for that format, so none may show what it taught."
        )
    return Notes(cautions=cautions)


def section(task: Task, content: Content) -> Section | None:
    by_vllm = any(job.uses_vllm for job in task.graph.of_kind("grpo"))
    return Section(__file__, after="training", values={"cap": MOST_WEIGHT}) if by_vllm else None
