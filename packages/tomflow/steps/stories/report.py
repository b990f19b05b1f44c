"""Searched stories beside unselected ones, and the stories that could not be retold."""

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.stories.plan import SEARCH
from tomflow.steps.stories.tables import AT_CHANCE, FASTER, NO_FAILURES, SLOWER, UNCLEAR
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
_VERDICTS = {
    FASTER: "A*, guided by word counts, found failures of {who} with fewer calls than random search did: {counts}",
    SLOWER: "A* needed more calls than random search to find failures of {who}: {counts}",
    UNCLEAR: "it is unclear whether A* finds failures of {who} with fewer calls than random search: {counts}",
    NO_FAILURES: "neither A* nor random search found a failure of {who}",
    AT_CHANCE: "the answers of {who} are not shown to be better than guessing, so the searches are not compared",
}
_COUNTS = "{n_search_failures} in {n_search_calls} calls, against {n_random_failures} in {n_random_calls}"


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    final = tables["scores"].filter(pl.col("step").is_null())
    untold = final.filter(metric_is(lambda metric: metric.measure == UNTOLD)).unique("benchmark", maintain_order=True)
    cautions = [
        f"On {names.benchmark(name)}, {count} stories were not retold, since no draft passed the checks. They keep "
        "their first wording and are scored apart, as “template accuracy”. No effect is tested on them."
        for name, count in untold.select("benchmark", "n_clusters").rows()
    ]
    found = [
        f"On {names.benchmark(row['benchmark'])}, "
        f"{_VERDICTS[row['verdict']].format(who=names.subject(row['checkpoint']), counts=_COUNTS.format(**row))}."
        for row in tables["searches"].to_dicts()
    ]
    return Notes(found, cautions)


def section(task: Task, content: Content) -> Section | None:
    if not (compared := side_by_side(content, _HEADINGS)):
        return None
    made = {name: job.facts(DataFacts).made for name, job in task.sources(SEARCH.kind).items()}
    return Section(__file__, "Adversarial search", "search", "effects", {"compared": compared, "made": made})
