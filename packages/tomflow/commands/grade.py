"""`tomflow grade`: verdicts and metrics for replies from any tool."""

import json
import sys
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from tomflow.analysis.habits import habits
from tomflow.analysis.scores import scores
from tomflow.commands.engines import EngineChoice, open_embedder
from tomflow.commands.items import OpenBenchmark
from tomflow.commands.responses import Responses, read_responses
from tomflow_benchmarks.exam import Answer, Exam
from tomflow_benchmarks.locating import asking_objection
from tomflow_benchmarks.marking import Marked, all_verdicts, mark, official_report
from tomflow_benchmarks.pairs import left_over
from tomflow_benchmarks.scoring import SUFFIXES
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_core.protocols import Engine
from tomflow_core.records import Grader, Judgment, Verdict
from tomflow_core.tables import as_table
from tomflow_grade.judges import make_judge
from tomflow_grade.settings import MAX_UNJUDGED, JudgeSettings

_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Judging:
    """What scores the answers that are not simply read."""

    grader: Grader | None
    judge: str | None
    embedder: str | None
    choice: EngineChoice

    def exam(self, opened: OpenBenchmark, samples: int) -> Exam:
        if self.judge and self.embedder:
            raise TomflowError("Name either --judge or --embedder.")
        self.choice.require_allowed(opened)
        benchmark = replace(opened.benchmark, embedder=self.embedder or opened.benchmark.embedder)
        if self.grader == "similarity" and not benchmark.embedder:
            raise TomflowError("--grader similarity needs --embedder.")
        if self.grader in ("rubric", "reference", "rating") and not self.judge:
            raise TomflowError(f"--grader {self.grader} needs --judge.")
        if self.judge and benchmark.embedder and not self.grader:
            raise TomflowError(
                f"Free answers are scored with {benchmark.embedder} here. To use --judge, add --grader rubric."
            )
        # Another tool may have shown the options under letters, whatever the benchmark's habit.
        asking = opened.asking(modes=["generate"], options="letters", samples=samples, temperature=float(samples > 1))
        if reason := asking_objection(benchmark, asking, self.grader):
            raise TomflowError(reason)
        return Exam(opened.selection.source, benchmark, opened.items, asking, self.grader)

    def judgments(self, exam: Exam, answers: list[Answer]) -> dict[str, Judgment]:
        texts = {a.id: (exam.for_grader(a.trial, a.grader), a.text) for a in answers if a.text is not None}
        grader = next((answer.grader for answer in answers if answer.text is not None), None)
        if not grader or not (grader == "similarity" or self.judge):
            return dict.fromkeys(texts, Judgment(score=None, note="no --judge is named"))
        with self._open(exam, grader) as engine:
            judge = make_judge(grader, engine, JudgeSettings(), hosted=self.choice.hosted)
            return dict(zip(texts, judge.judge(list(texts.values())), strict=True))

    def _open(self, exam: Exam, grader: Grader) -> AbstractContextManager[Engine]:
        if grader == "similarity":
            return open_embedder(exam.benchmark.embedder or "")
        return self.choice.open(self.choice.model(self.judge or "", "chat"))


def print_grades(opened: OpenBenchmark, responses: Responses, out: Path | None, judging: Judging) -> None:
    if out and out.exists() and any(Path(p).exists() and out.samefile(p) for p in _inputs(opened, responses.path)):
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
    print(json.dumps(official_report(exam, marked) or _metrics(exam, marked)))


def _inputs(opened: OpenBenchmark, responses: Path) -> list[str | Path]:
    return [responses, opened.selection.file or opened.selection.source]


def _metrics(exam: Exam, marked: Marked) -> dict[str, object]:
    verdicts = as_table(Verdict, all_verdicts(exam, marked)).with_columns(checkpoint=pl.lit(""))
    metrics: dict[str, object] = {}
    split = habits(verdicts, exam.items, exam.grouping).verdicts
    for row in scores(split, exam.items, exam.benchmark.average, _CONFIDENCE).iter_rows(named=True):
        name = row["metric"].removesuffix(SUFFIXES["generate"])
        usable = row["n_unjudged"] <= MAX_UNJUDGED * row["n_replies"]  # Else it would rest on the blank replies.
        parts = {name: "value", f"{name}_ci_low": "ci_low", f"{name}_ci_high": "ci_high"}
        parts |= {f"{name}_{key}": key for key in ("habit_score", "blind_score") if row[key] is not None}
        metrics |= {key: row[column] if usable else None for key, column in parts.items()}
    statuses = Counter(row.status for _, row in marked)
    counts = {f"n_{status}": statuses[status] for status in ("unparsed", "truncated", "unjudged")}
    return metrics | {"n_items": len(exam.items), **counts, "n_refused": sum(row.refused for _, row in marked)}
