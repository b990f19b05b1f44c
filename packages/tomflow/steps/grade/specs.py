"""The settings and the facts of the jobs that grade."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field

from tomflow.runtime.loading import EngineSpec, Role
from tomflow.study.grading import ScoredSource
from tomflow_benchmarks.settings import Asking, MatchingRule, Protocol
from tomflow_core.languages import Language
from tomflow_core.records import Grader
from tomflow_core.settings import ADDED, Settings
from tomflow_core.store import Facts
from tomflow_grade.settings import MAX_BLOCKED, JudgeSettings


class SampleSpec(ScoredSource):
    answers: int | None = None
    per_question: Annotated[int | None, ADDED] = None
    checksums: dict[str, str]
    private: bool


class RatingsSpec(Settings):
    checksums: dict[str, str]
    """By file."""


_ENCODERS: dict[Grader, Role] = {"similarity": "embedder", "entailment": "entailer"}


class ExamSpec(Settings):
    source: str
    protocol: Protocol
    asking: Asking
    grader: Grader | None
    matching: MatchingRule = "read"


class Examining(Settings):
    exams: dict[str, ExamSpec]
    """Empty for a sample that people have scored."""


class JudgingSpec(Examining):
    judge: str
    graders: list[Grader]


class Prompted(Settings):
    languages: Annotated[dict[str, Language], ADDED] = Field(default_factory=dict)
    """By benchmark, those in which the model is not asked in English. A sample has the empty name."""

    def by_language(self, benchmarks: Iterable[str]) -> list[tuple[Language | None, list[str]]]:
        groups: dict[str, tuple[Language | None, list[str]]] = {}
        for name in benchmarks:
            language = self.languages.get(name)
            groups.setdefault(language.model_dump_json() if language else "", (language, []))[1].append(name)
        return list(groups.values())


class JudgmentsSpec(EngineSpec, JudgingSpec, Prompted):
    judging: JudgeSettings

    @property
    def role(self) -> Role:
        return _ENCODERS.get(self.graders[0], "language_model")


class LearnedSpec(JudgingSpec):
    lessons: SampleSpec
    """The job draws them itself. As an input they might be private, and its scores on public tests then would be."""


class ReadingsSpec(EngineSpec, Examining, Prompted):
    pass


class VerdictsSpec(Examining):
    checkpoint: str
    max_unjudged: float
    max_blocked: float = MAX_BLOCKED
    scorers: dict[str, str] = Field(default_factory=dict)
    """By benchmark, the checksum of a user's code that scores it."""


class AgreementSpec(Settings):
    scored_by: str
    confidence: float


class JudgmentsFacts(Facts):
    unjudged: int
    control: dict[str, float] | None = None
    """The share of full marks for reference answers on their `own` items, and `swapped` between items."""


class ReadingsFacts(Facts):
    unread: int
    read: int
    control: dict[str, float]


class VerdictsFacts(Facts):
    replies: int
    statuses: dict[str, int]
    official: dict[str, dict[str, Any]]
    """By benchmark, its official scorer's report."""
