"""`tomflow grade`: verdicts and metrics for replies from any tool."""

import json
import sys
from collections import Counter
from pathlib import Path

import polars as pl

from tomflow.commands.items import OpenBenchmark
from tomflow.commands.judging import Judging
from tomflow.commands.responses import Responses, read_responses
from tomflow.steps.stats.habits import habits
from tomflow.steps.stats.scores import scores
from tomflow_benchmarks.exam import Exam
from tomflow_benchmarks.marking import Marked, all_verdicts, mark, official_report
from tomflow_benchmarks.pairs import left_over
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_core.metrics import Metric
from tomflow_core.records import Verdict
from tomflow_core.tables import as_table
from tomflow_grade.settings import MAX_UNJUDGED

_CONFIDENCE = 0.95


def print_grades(opened: OpenBenchmark, responses: Responses, out: Path | None, judging: Judging) -> None:
    sources = [opened.selection.file or opened.selection.source, *([judging.lessons.source] if judging.lessons else [])]
    inputs = [responses.path, *(Path(source).expanduser() for source in sources)]
    if out and out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise TomflowError(f"{out} is one of the files to read. Write the verdicts elsewhere.")
    given = read_responses(opened, responses)
    exam = judging.exam(given.opened, given.samples)
    answers = exam.answers(
        {t.request_id(exam.name): given.replies[t.item.item_id][max(t.sample, 1) - 1] for t in exam.trials}
    )
    marked = mark(exam, answers, judging.judgments(exam, answers))
    for note, count in Counter(row.note for _, row in marked if row.status == "unjudged").items():
        print(f"Answers that are unjudged, since {note}: {count}", file=sys.stderr)
    if alone := left_over(exam.items, exam.benchmark.matching):
        print(f"{exam.name} {alone}", file=sys.stderr)
    if out:
        lines = (json.dumps(row.model_dump(include={"item_id", "status", "score"})) + "\n" for _, row in marked)
        write_atomically(out, "".join(lines))
    print(json.dumps(official_report(exam, marked) or _metrics(exam, marked) | judging.agreement(_CONFIDENCE)))


def _metrics(exam: Exam, marked: Marked) -> dict[str, object]:
    verdicts = as_table(Verdict, all_verdicts(exam, marked)).with_columns(checkpoint=pl.lit(""))
    metrics: dict[str, object] = {}
    split = habits(verdicts, exam.items, exam.grouping).verdicts
    for row in scores(split, exam.items, exam.benchmark.average, _CONFIDENCE).iter_rows(named=True):
        name = Metric.named(row["metric"]).in_any_mode
        usable = row["n_unjudged"] <= MAX_UNJUDGED * row["n_replies"]  # Else it would rest on the blank replies.
        parts = {name: "value", f"{name}_ci_low": "ci_low", f"{name}_ci_high": "ci_high"}
        parts |= {f"{name}_{key}": key for key in ("habit_score", "blind_score") if row[key] is not None}
        metrics |= {key: row[column] if usable else None for key, column in parts.items()}
    statuses = Counter(row.status for _, row in marked)
    counts = {f"n_{status}": statuses[status] for status in ("unparsed", "truncated", "unjudged")}
    return metrics | {"n_items": len(exam.items), **counts, "n_refused": sum(row.refused for _, row in marked)}
