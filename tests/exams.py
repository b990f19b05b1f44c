"""Putting items to a stand-in for a model."""

import polars as pl

from tomflow.steps.stats.scores import scores
from tomflow_benchmarks.exam import Exam
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_benchmarks.marking import all_verdicts, mark
from tomflow_benchmarks.prompts import requests
from tomflow_benchmarks.settings import Asking
from tomflow_core.records import Reply, Verdict
from tomflow_core.tables import as_table


def exam_of(items, source="mine.csv", protocol="default", grader=None, **asking):
    return Exam(
        "b",
        benchmark_named(source, protocol),
        items,
        Asking(**{"modes": ["generate"], "options": "letters"} | asking),
        grader,
    )


def asked(exam, plain=True):
    return requests(exam.name, exam.items, exam.asking, plain=plain)


def answered(exam, respond):
    """`respond` takes a request, and returns a reply's text or its fields."""
    given = {request.request_id: respond(request) for request in asked(exam)}
    fields = {name: {"text": each} if isinstance(each, str) else each for name, each in given.items()}
    return exam.answers({name: Reply(request_id=name, key="", **each) for name, each in fields.items()})


def scores_of(exam, respond):
    rows = all_verdicts(exam, mark(exam, answered(exam, respond), {}))
    table = scores(
        as_table(Verdict, rows).with_columns(checkpoint=pl.lit("c")), exam.items, exam.benchmark.average, 0.95
    )
    return {row["metric"].removesuffix("_generation"): row for row in table.to_dicts()}
