"""When to trust a judge's output."""

from pydantic import Field

from tomflow_core.settings import Settings


class JudgeSettings(Settings):
    min_label_probability: float = Field(0.5, ge=0, le=1)
    """An answer is unjudged if the judge gives the labels 0, 1 and 2 less probability than this between them."""
    max_unjudged: float = Field(0.1, ge=0, le=1)
    """Grading fails if a larger share of a checkpoint's answers is unjudged."""
