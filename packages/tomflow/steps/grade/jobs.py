"""The judges' scores, and the verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import require_unchanged
from tomflow.steps.grade.exams import answers_to, exams_of, read_replies
from tomflow.steps.grade.readings import choices_in
from tomflow.steps.grade.samples import draw
from tomflow.steps.grade.specs import (
    JudgingSpec,
    JudgmentsFacts,
    JudgmentsSpec,
    LearnedSpec,
    VerdictsFacts,
    VerdictsSpec,
)
from tomflow.steps.infer.engines import open_engine
from tomflow_benchmarks.exam import Exam
from tomflow_benchmarks.marking import Marked, all_verdicts, mark, official_report, people_verdicts
from tomflow_benchmarks.python_file import PythonFile
from tomflow_core.errors import TomflowError
from tomflow_core.protocols import Judge
from tomflow_core.records import Grader, Item, Judgment, Rating, Record, ScoredAnswer, Verdict
from tomflow_core.spacing import count_words
from tomflow_core.tables import read_records, write_records
from tomflow_data.ratings import Scored
from tomflow_grade.judges import control_scores, make_judge, panel_judgment
from tomflow_grade.learned import LearnedJudge
from tomflow_grade.model_judge import BLOCKED


class Judged(Record):
    """A distinct answer. Nothing says which checkpoints gave it."""

    grader: Grader
    benchmark: str
    answer_id: str
    words: int


class JudgmentRow(Judged, Judgment):
    judge: str


def judgments(task: Task) -> None:
    exams, rows, controls = exams_of(task.graph, task.job), [], []
    with _open_judges(task, exams) as (spec, judges):
        answers = _study_answers(task, exams) if exams else _sample_answers(task, spec)
        for grader, judge, benchmarks in judges:
            own = {key: each for key, each in answers.items() if key.grader == grader and key.benchmark in benchmarks}
            for key, judgment in zip(own, judge.judge(list(own.values())), strict=True):
                rows.append(JudgmentRow(**key.model_dump(), **judgment.model_dump(), judge=spec.judge))
            if exams and grader == "rubric":
                items = [item for exam in exams if exam.name in benchmarks for item in exam.items if item.rubric]
                controls.append(control_scores(judge, items))
    # A judge that fails in one language has failed.
    control = min(controls, key=lambda each: each["own"] - each["swapped"] if each else 2, default=None)
    write_records(task.out / "judgments.parquet", JudgmentRow, rows)
    task.note(JudgmentsFacts(unjudged=sum(row.score is None for row in rows), control=control))


def learned_judge(lessons: list[Scored], exams: list[Exam]) -> LearnedJudge:
    """It refuses an exam that has a question which it has not learned."""
    judge = LearnedJudge(lessons)
    for exam in exams:
        judge.require_learned(exam.name, [item for item in exam.items if exam.benchmark.grader_of(item, exam.grader)])
    return judge


@contextmanager
def _open_judges(task: Task, exams: list[Exam]) -> Iterator[tuple[JudgingSpec, list[tuple[Grader, Judge, list[str]]]]]:
    """One for each kind of judging and each language, with the benchmarks that are its to judge."""
    names = [exam.name for exam in exams] or [""]
    if "model" not in task.job.inputs:
        taught = task.spec(LearnedSpec)
        yield taught, [("learned", learned_judge(draw(taught.lessons, task.downloaded), exams), names)]
        return
    spec = task.spec(JudgmentsSpec)
    with open_engine(task, spec) as engine:
        judge = partial(make_judge, engine=engine, settings=spec.judging, hosted=task.job.hosted)
        groups = product(spec.graders, spec.by_language(names))
        yield spec, [(grader, judge(grader, language=language), own) for grader, (language, own) in groups]


def verdicts(task: Task) -> None:
    spec, replies = task.spec(VerdictsSpec), read_replies(task.input("replies"))
    judged: defaultdict[str, dict[str, Judgment]] = defaultdict(dict)
    for key, members in by_answer(task.inputs("judgments").values()).items():
        judged[key.benchmark][key.answer_id] = panel_judgment(members)
    ratings = ratings_in(task.inputs("ratings").values())
    choices = choices_in(task.inputs("readings").values())
    rows, reports, count = [], {}, 0
    for exam in exams_of(task.graph, task.job):
        if checksum := spec.scorers.get(exam.name):
            source = spec.exams[exam.name].source
            exam = replace(exam, benchmark=PythonFile(source).scoring(exam.benchmark))
            require_unchanged(source, {"": exam.benchmark.own_score}, {"": checksum})
        marked = mark(exam, exam.answers(replies), judged[exam.name], choices)
        own = all_verdicts(exam, marked)
        _require_answered(spec, exam.name, marked)
        _require_judged(spec, exam.name, [row for row in own if row.grader])
        rows += own + people_verdicts(exam, marked, ratings, spec.max_unjudged)
        count += len(marked)
        if report := official_report(exam, marked):
            reports[exam.name] = report
    write_records(task.out / "verdicts.parquet", Verdict, rows)
    task.note(VerdictsFacts(statuses=Counter(str(row.status) for row in rows), replies=count, official=reports))


def by_answer(folders: Iterable[Path]) -> dict[Judged, dict[str, Judgment]]:
    """What each judge made of each answer."""
    members: defaultdict[Judged, dict[str, Judgment]] = defaultdict(dict)
    for folder in folders:
        for row in read_records(folder / "judgments.parquet", JudgmentRow):
            members[Judged(**row.model_dump(include=set(Judged.model_fields)))][row.judge] = row
    return members


def ratings_in(folders: Iterable[Path]) -> dict[str, list[int]]:
    scores = defaultdict(list)
    for folder in folders:
        for rating in read_records(folder / "ratings.parquet", Rating):
            scores[rating.answer_id].append(rating.score)
    return dict(scores)


def _study_answers(task: Task, exams: list[Exam]) -> dict[Judged, tuple[Item, str]]:
    found = {}
    for _, replies in sorted(task.sources("replies").items()):
        for exam, answer in answers_to(exams, replies):
            if answer.grader and answer.text is not None:
                key = Judged(
                    grader=answer.grader, benchmark=exam.name, answer_id=answer.id, words=count_words(answer.text)
                )
                found[key] = exam.for_grader(answer.trial, answer.grader), answer.text
    return found


def _sample_answers(task: Task, spec: JudgingSpec) -> dict[Judged, tuple[Item, str]]:
    sample = read_records(task.input("sample") / "answers.parquet", ScoredAnswer)
    if "rubric" in spec.graders and (bare := next((answer for answer in sample if not answer.rubric), None)):
        raise TomflowError(f"The study's judge scores by rubric, and answer {bare.answer_id} of the sample has none.")
    return {
        Judged(grader=grader, benchmark="", answer_id=each.answer_id, words=count_words(each.text)): (
            each.item,
            each.text,
        )
        for grader in spec.graders
        for each in sample
    }


def _require_answered(spec: VerdictsSpec, benchmark: str, marked: Marked) -> None:
    blocked, rows = [row for answer, row in marked if answer.reply.blocked], [row for _, row in marked]
    if len(blocked) > spec.max_blocked * len(rows) and not _is_one_story(blocked, rows, spec.max_blocked):
        raise TomflowError(
            f"On {benchmark}, the service blocked {len(blocked)} of {spec.checkpoint}'s {len(rows)} prompts, such as "
            f"{blocked[0].request_id}, and each would score 0. Use another service, or raise grading.max_blocked."
        )


def _is_one_story(failed: list[Verdict], rows: list[Verdict], limit: float) -> bool:
    """It is a high share of a small benchmark, but no reason to stop a study that allows any."""
    return limit > 0 and len({row.cluster for row in failed}) == 1 < len({row.cluster for row in rows})


def _require_judged(spec: VerdictsSpec, benchmark: str, graded: list[Verdict]) -> None:
    """Groups count too: one unjudged answer takes its whole group out, and large groups most often."""
    unjudged = [row for row in graded if row.request_id and row.status == "unjudged"]
    if all(row.note == BLOCKED for row in unjudged) and _is_one_story(unjudged, graded, spec.max_unjudged):
        return
    notes = Counter(row.note for row in unjudged)
    groups = [row for row in graded if not (row.request_id or row.descriptive)]
    for name, rows in (("free answers", [row for row in graded if row.request_id]), ("groups of answers", groups)):
        if (failed := sum(row.status == "unjudged" for row in rows)) > spec.max_unjudged * len(rows):
            reasons = "; ".join(f"{count}: {note}" for note, count in notes.most_common())
            raise TomflowError(
                f"On {benchmark}, {failed} of {spec.checkpoint}'s {len(rows)} {name} could not be judged ({reasons}). "
                "Use a stronger judge, in its own `format`, or raise grading.max_unjudged."
            )
