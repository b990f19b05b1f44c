"""What the report says of the models that were made from nothing."""

from tomflow.runtime.task import Task
from tomflow.steps.scratch.plan import SCRATCH, ScratchFacts
from tomflow.study.scratch import Scratch
from tomflow_report.content import Content, Section


def section(task: Task, content: Content) -> Section | None:
    made = {name: (job.spec(Scratch), job.facts(ScratchFacts)) for name, job in task.sources(SCRATCH.kind).items()}
    return Section(__file__, "Models made from nothing", "scratch", "scores", {"made": made}) if made else None
