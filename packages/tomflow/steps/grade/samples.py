"""Answers that people have scored: a sample to calibrate judges on, or what the learned judge is taught."""

from collections import Counter
from pathlib import Path

from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import require_unchanged
from tomflow.steps.data.plan import DataFacts, file_checksums
from tomflow.steps.grade.specs import SampleSpec
from tomflow_core.hashing import digest
from tomflow_core.records import Rating, ScoredAnswer
from tomflow_core.tables import read_records, write_records
from tomflow_data.ratings import Scored, read_scored
from tomflow_data.scored_sets import SCORED_SETS


def sample(task: Task) -> None:
    chosen = draw(task.spec(SampleSpec), task.downloaded)
    write_records(task.out / "answers.parquet", ScoredAnswer, [answer for answer, _ in chosen])
    scores = [Rating(answer_id=answer.answer_id, rater="people", score=score) for answer, score in chosen]
    write_records(task.out / "ratings.parquet", Rating, scores)
    task.note(DataFacts(rows=len(chosen), stories=len({answer.context or answer.question for answer, _ in chosen})))


def draw(spec: SampleSpec, downloaded: Path) -> list[Scored]:
    if spec.source in SCORED_SETS:
        scored = SCORED_SETS[spec.source].load(downloaded)
    else:
        scored = read_scored(Path(spec.source).expanduser(), spec.top_score)
        require_unchanged(spec.source, file_checksums([spec.source]), spec.checksums)
    chosen, counts = [], Counter[tuple[str, str]]()
    for answer, score in sorted(scored, key=lambda pair: digest([spec.seed, pair[0].answer_id])):
        counts[question := (answer.context or answer.reference, answer.question)] += 1
        if counts[question] <= (spec.per_question or len(scored)):
            chosen.append((answer, score))
    return chosen[: spec.answers]


def read_sample(folder: Path) -> list[Scored]:
    answers, ratings = read_records(folder / "answers.parquet", ScoredAnswer), folder / "ratings.parquet"
    return [(answer, rating.score) for answer, rating in zip(answers, read_records(ratings, Rating), strict=True)]
