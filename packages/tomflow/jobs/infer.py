"""Requests, and a checkpoint's replies to them."""

from tomflow.jobs.checkpoints import open_engine
from tomflow.jobs.task import Task
from tomflow.plan.infer import EngineSpec, RequestsSpec
from tomflow_benchmarks import prompts
from tomflow_core.records import Item, Request
from tomflow_core.tables import read_records, write_records


def requests(task: Task) -> None:
    spec = task.spec(RequestsSpec)
    asked = [
        request
        for item in read_records(task.input("items") / "items.parquet", Item)
        for request in prompts.requests(spec.benchmark, item, spec.asking, plain=spec.format == "plain")
    ]
    write_records(task.out / "requests.parquet", Request, asked)
    task.facts["rows"] = len(asked)


def replies(task: Task) -> None:
    folders = [folder for _, folder in sorted(task.inputs("requests").items())]
    asked = [request for folder in folders for request in read_records(folder / "requests.parquet", Request)]
    with open_engine(task, task.spec(EngineSpec)) as engine:
        list(engine.answer(asked))
