"""What the report says of training, beside its methods."""

from tomflow.runtime.task import Task
from tomflow.study.schema import Study
from tomflow_report.content import Content, Notes, Section, Tables
from tomflow_train.settings import MOST_WEIGHT


def notes(tables: Tables, study: Study) -> Notes:
    grpo = study.training and study.training.grpo
    templates = [text for entry in study.benchmarks.values() for text in entry.templates.values()]
    if not grpo or grpo.format != "reasoning" or any("<think>" in text for text in templates):
        return Notes()
    caution = "GRPO rewarded reasoning in tags, but no test asks for that format, so none may show what it taught."
    return Notes(cautions=[caution])


def section(task: Task, content: Content) -> Section | None:
    by_vllm = any(job.uses_vllm for job in task.graph.of_kind("grpo"))
    return Section(__file__, after="training", values={"cap": MOST_WEIGHT}) if by_vllm else None
