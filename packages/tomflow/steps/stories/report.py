"""Searched stories beside unselected ones, and the stories that could not be retold."""

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.stories.plan import SEARCH
from tomflow.study.schema import Study
from tomflow_core.metric_columns import metric_is
from tomflow_core.metrics import ACCURACY, Metric
from tomflow_report.content import Content, Notes, Section, Tables
from tomflow_report.names import Names
from tomflow_report.side_by_side import side_by_side
from tomflow_synth.stories.retelling import UNTOLD

_HEADINGS = {
    Metric(ACCURACY): "Unselected",
    Metric("random_search_accuracy"): "Random search",
    Metric("searched_accuracy"): "A* search",
    Metric("search_gap"): "A* minus random",
}


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    final = tables["scores"].filter(pl.col("step").is_null())
    untold = final.filter(metric_is(lambda metric: metric.measure == UNTOLD)).unique("benchmark", maintain_order=True)
    cautions = [
        f"On {names.benchmark(name)}, {count} stories were not retold, since no draft passed the checks. They keep "
        "their first wording and are scored apart, as “template accuracy”. No effect is tested on them."
        for name, count in untold.select("benchmark", "n_clusters").rows()
    ]
    return Notes(cautions=cautions)


def section(task: Task, content: Content) -> Section | None:
    if not (compared := side_by_side(content, _HEADINGS)):
        return None
    made = {name: job.facts(DataFacts).made for name, job in task.sources(SEARCH.kind).items()}
    return Section(__file__, "Adversarial search", "search", "effects", {"compared": compared, "made": made})
