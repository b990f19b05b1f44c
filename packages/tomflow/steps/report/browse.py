"""The item browser."""

import polars as pl

from tomflow.runtime.graph import Job
from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items
from tomflow.steps.grade.exams import verdicts_of
from tomflow.steps.grade.specs import VerdictsFacts
from tomflow.steps.report.plan import BrowserSpec
from tomflow_core.tables import read_table
from tomflow_report.browser import Replies, render_browser


def browser(task: Task) -> None:
    spec, graph = task.spec(BrowserSpec), task.graph
    golds = {
        name: {item.item_id: item.rubric or item.answer for item in read_items(folder)}
        for name, folder in task.inputs("tests").items()
    }
    prompts = {
        job.id: read_table(job.directory / "requests.parquet").select("request_id", "prompt")
        for job in task.sources("requests").values()
    }
    verdicts = list(task.sources("verdicts").values())

    def replies(job: Job) -> Replies:
        asked = graph.inputs(graph.input(job, "replies"), "requests").values()
        return Replies(*verdicts_of(job), pl.concat(prompts[each.id] for each in asked))

    total = sum(job.facts(VerdictsFacts).replies for job in verdicts)
    page = render_browser(spec.name, map(replies, verdicts), golds, total, private=spec.private)
    (task.out / "items.html").write_text(page, encoding="utf-8")
