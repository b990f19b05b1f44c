"""How a judge's output is read."""

from typing import Annotated

from pydantic import Field

from tomflow_core.records import Grader
from tomflow_core.settings import ADDED, Settings

MAX_UNJUDGED = 0.1
MAX_BLOCKED = 0.1
BY_LANGUAGE_MODEL: tuple[Grader, ...] = ("rubric", "reference", "rating")


class JudgeSettings(Settings):
    min_label_probability: float = Field(0.5, ge=0, le=1)
    """An answer is unjudged if a local judge gives its labels less probability than this between them."""
    min_similarity: float = Field(0.6, ge=-1, le=1)
    """The cosine that a reply needs with the gold answer, where there is no wrong one to compare with."""
    min_entailment: Annotated[float, Field(ge=0, le=1), ADDED] = 0.5
    """The probability with which a reply must entail the gold answer."""
