"""The judge that the flags of `tomflow grade` name."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tomflow.commands.engines import EngineChoice, open_encoder
from tomflow.commands.items import OpenBenchmark, downloaded
from tomflow.steps.data.plan import file_checksums
from tomflow.steps.grade.samples import draw
from tomflow.steps.grade.specs import SampleSpec
from tomflow.study.grading import Grading, Lessons
from tomflow_benchmarks.exam import Answer, Exam
from tomflow_benchmarks.lookup import asking_objection
from tomflow_benchmarks.settings import MatchingRule
from tomflow_core.errors import TomflowError
from tomflow_core.languages import needing
from tomflow_core.protocols import Judge
from tomflow_core.records import Grader, Judgment
from tomflow_data.ratings import Scored
from tomflow_data.scored_sets import SCORED_SETS
from tomflow_grade.judges import make_judge, on_scale
from tomflow_grade.learned import LearnedJudge
from tomflow_grade.settings import BY_LANGUAGE_MODEL, JudgeSettings
from tomflow_models.embedding import EmbeddingEngine
from tomflow_models.entailing import EntailmentEngine
from tomflow_stats.agreement import agreement

_FLAGS: dict[Grader, str] = {
    **dict.fromkeys(BY_LANGUAGE_MODEL, "--judge"),
    "similarity": "--embedder",
    "entailment": "--entailer",
    "learned": "--learned",
}


@dataclass(frozen=True)
class Judging:
    """What scores the answers that are not simply read."""

    grader: Grader | None
    judge: str | None
    embedder: str | None
    choice: EngineChoice
    entailer: str | None = None
    lessons: Lessons | None = None
    matching: MatchingRule = "read"
    language: str | None = None

    def exam(self, opened: OpenBenchmark, samples: int) -> Exam:
        self.choice.require_allowed(opened)
        benchmark = replace(opened.benchmark, embedder=self.embedder or opened.benchmark.embedder)
        grader = self._grader(benchmark.embedder)
        # Another tool may have shown the options under letters, whatever the benchmark's habit.
        asking = opened.asking(
            modes=["generate"],
            options="letters",
            samples=samples,
            temperature=float(samples > 1),
            language=self.language,
        )
        if reason := asking_objection(benchmark, asking, grader):
            raise TomflowError(reason)
        return Exam(opened.selection.source, benchmark, opened.items, asking, grader, self.matching)

    def judgments(self, exam: Exam, answers: list[Answer]) -> dict[str, Judgment]:
        texts = {a.id: (exam.for_grader(a.trial, a.grader), a.text) for a in answers if a.text is not None}
        grader = next((answer.grader for answer in answers if answer.text is not None), None)
        if not grader or (grader in BY_LANGUAGE_MODEL and not self.judge):
            return dict.fromkeys(texts, Judgment(score=None, note="no --judge is named"))
        with self._open(exam, grader) as judge:
            return dict(zip(texts, judge.judge(list(texts.values())), strict=True))

    def agreement(self, confidence: float) -> dict[str, float | None]:
        """Of the learned judge with the people who taught it. It scores each of their answers without its fold."""
        if not self.lessons:
            return {}
        given = self._learned.judge([(answer.item, answer.text) for answer, _ in self._taught])
        top = self._taught[0][0].top_score
        pairs = [(j.score, score) for j, (_, score) in zip(given, self._taught, strict=True) if j.score is not None]
        found = agreement([on_scale(ours, top) for ours, _ in pairs], [theirs for _, theirs in pairs], confidence, top)
        print(f"judge_kappa is cross-validated on {len(pairs)} answers of {self.lessons.source}.", file=sys.stderr)
        if (found.get("ci_low") or 0) < (least := Grading().min_agreement):
            print(f"It may be below {least}, so a study would conclude nothing from these scores.", file=sys.stderr)
        return {"judge_kappa": found.get("kappa")} | {f"judge_kappa_{k}": found.get(k) for k in ("ci_low", "ci_high")}

    def _grader(self, embedder: str | None) -> Grader | None:
        """`embedder` may be the benchmark's own."""
        models = (self.judge, self.embedder, self.entailer, self.lessons)
        named = [flag for flag, model in zip(dict.fromkeys(_FLAGS.values()), models, strict=True) if model]
        if len(named) > 1:
            raise TomflowError(f"Name either {named[0]} or {named[1]}.")
        if not self.grader:
            if self.judge and embedder:
                raise TomflowError(
                    f"Free answers are scored with {embedder} here. To use --judge, add --grader rubric."
                )
            return "entailment" if self.entailer else "learned" if self.lessons else None
        own = self.grader == "similarity" and embedder and not (self.entailer or self.lessons)
        if not own and named != [_FLAGS[self.grader]]:
            raise TomflowError(f"--grader {self.grader} needs {_FLAGS[self.grader]}.")
        return self.grader

    @contextmanager
    def _open(self, exam: Exam, grader: Grader) -> Iterator[Judge]:
        if grader == "learned":
            judged = [item for item in exam.items if exam.benchmark.grader_of(item, grader)]
            self._learned.require_learned(exam.name, judged)
            yield self._learned
            return
        if grader == "similarity":
            opening = open_encoder(EmbeddingEngine, exam.benchmark.embedder or "", _FLAGS[grader])
        elif grader == "entailment":
            opening = open_encoder(EntailmentEngine, self.entailer or "", _FLAGS[grader])
        else:
            needing(exam.asking.language, "judge", "--judge")
            opening = self.choice.open(self.choice.model(self.judge or "", "chat"))
        with opening as engine:
            yield make_judge(grader, engine, JudgeSettings(), hosted=self.choice.hosted, language=exam.asking.language)

    @cached_property
    def _learned(self) -> LearnedJudge:
        return LearnedJudge(self._taught)

    @cached_property
    def _taught(self) -> list[Scored]:
        """The same answers as a study with these settings draws."""
        if not self.lessons:
            return []
        published = SCORED_SETS.get(self.lessons.source)
        hashes = {} if published else file_checksums([self.lessons.source])
        spec = SampleSpec(**self.lessons.model_dump(), checksums=hashes, private=False)
        return draw(spec, downloaded(published.source) if published else Path())
