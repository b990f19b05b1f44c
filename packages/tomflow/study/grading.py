"""The schema of `grading`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tomflow_core.errors import suggest
from tomflow_core.languages import NamedLanguage
from tomflow_core.records import Grader
from tomflow_core.settings import ADDED, Name, Settings
from tomflow_data.scored_sets import SCORED_SETS
from tomflow_data.tabular import is_file
from tomflow_grade.settings import BY_LANGUAGE_MODEL, MAX_BLOCKED, MAX_UNJUDGED, JudgeSettings
from tomflow_models.settings import ModelSettings

JUDGE, EMBEDDER, ENTAILER, READER = "grading.judge", "grading.embedder", "grading.entailer", "grading.reader"
LEARNED = "grading.learned"


class ScoredSource(Settings):
    source: str = "mindca"
    """A published set, or a file of answers that people have scored."""
    top_score: Annotated[Literal[1, 2] | None, ADDED] = None
    """Of a file: 1 if people marked its answers right or wrong, and 2 if they gave 0, 1 or 2."""
    seed: int = 0

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if self.source not in SCORED_SETS and not is_file(self.source):
            raise ValueError(
                f"has the source {self.source}, which must be {', '.join(SCORED_SETS)} or a file. "
                f"{suggest(self.source, SCORED_SETS)}"
            )
        if self.source in SCORED_SETS and self.top_score:
            raise ValueError(f"has `top_score`, which is for a file. {self.source} has its own scale.")
        return self


class Calibration(ScoredSource):
    answers: int = Field(300, ge=1)
    """The most to give to each judge."""


class Lessons(ScoredSource):
    per_question: int | None = Field(None, ge=10)
    """The most answers to learn each question from. By default all."""


class Encoder(Settings):
    source: str = Field(min_length=1)
    revision: str = "main"


class Grading(JudgeSettings):
    judge: ModelSettings | None = None
    panel: dict[Name, ModelSettings] = Field(default_factory=dict)
    """Several judges, in the place of one."""
    embedder: Encoder | None = None
    entailer: Annotated[Encoder | None, ADDED] = None
    """A classifier that was trained on natural language inference."""
    learned: Annotated[Lessons | None, ADDED] = None
    """What the learned judge is taught."""
    reader: Annotated[ModelSettings | None, ADDED] = None
    """Says which option a reply chose, where the rules cannot."""
    language: NamedLanguage = None
    """Of the judge's and the reader's prompts. By default each benchmark's own."""
    max_unjudged: float = Field(MAX_UNJUDGED, ge=0, le=1)
    """Grading fails if a larger share of a checkpoint's answers on a benchmark is unjudged."""
    max_blocked: Annotated[float, Field(ge=0, le=1), ADDED] = MAX_BLOCKED
    """The same for the prompts that a hosted model's service has blocked."""
    calibration: Calibration | None = None
    ratings: list[str] = Field(default_factory=list)
    """Sheets from `tomflow sheet` that people have filled in."""
    min_agreement: float = Field(0.6, ge=-1, le=1)
    """Nothing is concluded from a judge whose weighted kappa with people is lower."""

    @model_validator(mode="after")
    def _one_or_a_panel(self) -> Self:
        if self.judge and self.panel:
            raise ValueError("has both `judge` and `panel`. Put the judge in the panel.")
        return self

    def judges(self, *graders: Grader) -> dict[str, ModelSettings]:
        """The models that some kinds of judging use, by where they stand in the file."""
        found = {}
        if set(graders) & set(BY_LANGUAGE_MODEL):
            found = {JUDGE: self.judge} if self.judge else {f"grading.panel.{n}": m for n, m in self.panel.items()}
        for grader, key, encoder in (("similarity", EMBEDDER, self.embedder), ("entailment", ENTAILER, self.entailer)):
            if encoder and grader in graders:
                found[key] = ModelSettings(**encoder.model_dump())
        return found

    @property
    def judging(self) -> JudgeSettings:
        return JudgeSettings(**self.model_dump(include=set(JudgeSettings.model_fields)))

    @property
    def readers(self) -> dict[str, ModelSettings]:
        return {READER: self.reader} if self.reader else {}

    @property
    def models(self) -> dict[str, ModelSettings]:
        return self.judges("rubric", "similarity", "entailment") | self.readers
