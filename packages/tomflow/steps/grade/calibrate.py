"""People's scores, and how far the judges agree with them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from statistics import median_low
from typing import Any

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import require_unchanged
from tomflow.steps.data.plan import DataFacts, file_checksums
from tomflow.steps.grade.jobs import by_answer, ratings_in
from tomflow.steps.grade.plan import AGREEMENT, SAMPLE
from tomflow.steps.grade.samples import read_sample
from tomflow.steps.grade.specs import AgreementSpec, RatingsSpec
from tomflow_core.errors import TomflowError
from tomflow_core.records import Rating
from tomflow_core.tables import read_records, write_records, write_table
from tomflow_data.ratings import read_ratings
from tomflow_grade.judges import on_scale, panel_judgment
from tomflow_report.formatting import interval, number
from tomflow_stats import agreement as measures
from tomflow_stats.comparison import Schema

AGREEMENT_SCHEMA: Schema = {
    **dict.fromkeys(["scored_by", "benchmark", "grader", "judge"], pl.String),
    "decides": pl.Boolean,
    **measures.COLUMNS,
    "n_unjudged": pl.Int64,
    "top_score": pl.Int64,
}


def ratings(task: Task) -> None:
    files = task.spec(RatingsSpec).checksums
    found = read_ratings([Path(name).expanduser() for name in files])
    require_unchanged(" or ".join(files), file_checksums(files), files)
    write_records(task.out / "ratings.parquet", Rating, found)
    task.note(DataFacts(rows=len(found)))


def agreement(task: Task) -> None:
    spec = task.spec(AgreementSpec)
    rows = list(_judges_against_people(task, spec.confidence))
    if not rows:
        raise TomflowError(
            "grading.ratings scores none of this study's answers. Write a new sheet with `tomflow sheet`."
        )
    rows += _raters_against_each_other(task, spec.confidence)
    table = pl.DataFrame([row | {"scored_by": spec.scored_by} for row in rows], schema=AGREEMENT_SCHEMA)
    write_table(task.out / "agreement.parquet", table)
    for row in table.iter_rows(named=True):
        kappa = f"{number(row['kappa'])} {interval(row['ci_low'], row['ci_high'])}"
        task.progress(len(table), len(table), f"{row['judge']}: weighted kappa {kappa} on {row['n_answers']} answers")


def agreement_in(task: Task) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=AGREEMENT_SCHEMA), *task.tables(AGREEMENT.kind, "agreement").values()])


def _judges_against_people(task: Task, confidence: float) -> Iterator[dict[str, Any]]:
    """Against the raters' median. A panel's own row, or the one judge's, is the one that `decides` on its scores."""
    people = {name: median_low(scores) for name, scores in ratings_in([task.input("ratings")]).items()}
    sampled = task.graph.input(task.job, "ratings").step == SAMPLE
    top = read_sample(task.input("ratings"))[0][0].top_score if sampled else 2
    given = defaultdict[tuple[str, str, str, bool], dict[str, tuple[int | None, int]]](dict)
    for key, members in by_answer(task.inputs("judgments").values()).items():
        if key.answer_id in people:
            judges = [(name, len(members) == 1, judgment) for name, judgment in members.items()]
            judges += [("the panel", True, panel_judgment(members))] if len(members) > 1 else []
            for name, decides, judgment in judges:
                given[key.benchmark, key.grader, name, decides][key.answer_id] = judgment.score, key.words
    for (benchmark, grader, name, decides), answers in given.items():
        kept = [(on_scale(ours, top), people[key], words) for key, (ours, words) in answers.items() if ours is not None]
        yield {
            "benchmark": benchmark or None,
            "grader": grader,
            "judge": name,
            "decides": decides,
            "n_unjudged": len(answers) - len(kept),
            "top_score": top,
            **measures.agreement([ours for ours, _, _ in kept], [theirs for _, theirs, _ in kept], confidence, top),
            **measures.bias_by_length([a - b for a, b, _ in kept], [words for *_, words in kept], confidence, top),
        }


def _raters_against_each_other(task: Task, confidence: float) -> Iterator[dict[str, Any]]:
    scores = defaultdict[str, dict[str, int]](dict)
    for rating in read_records(task.input("ratings") / "ratings.parquet", Rating):
        scores[rating.rater][rating.answer_id] = rating.score
    for (first, ours), (second, theirs) in combinations(scores.items(), 2):
        if both := sorted(ours.keys() & theirs.keys()):
            found = measures.agreement([ours[key] for key in both], [theirs[key] for key in both], confidence)
            yield {"grader": "people", "judge": f"{first} and {second}", "decides": False, "top_score": 2, **found}
