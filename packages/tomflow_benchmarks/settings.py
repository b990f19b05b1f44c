"""Which items to ask, and how."""

from typing import Literal

from pydantic import Field, field_validator

from tomflow_core.records import Mode
from tomflow_core.settings import Settings

OptionStyle = Literal["letters", "text"]


class Selection(Settings):
    source: str
    """A built-in benchmark. It defaults to the name that the study gives the entry."""
    where: dict[str, list[str]] = Field(default_factory=dict)
    """Keeps the items whose tags have these values."""
    stories: int | None = Field(None, ge=1)
    """Samples this many stories. By default all are used."""
    per_story: int | None = Field(None, ge=1)
    """Samples at most this many questions from each story."""
    seed: int = 0

    @field_validator("where", mode="before")
    @classmethod
    def _as_lists_of_text(cls, where: object) -> object:
        """Tags are text, but YAML reads `order: 2` as a number and `belief: false` as a boolean."""
        if not isinstance(where, dict):
            return where
        lists = {tag: values if isinstance(values, list) else [values] for tag, values in where.items()}
        return {tag: [str(v).lower() if isinstance(v, int) else v for v in values] for tag, values in lists.items()}


class Asking(Settings):
    modes: list[Mode] = Field(min_length=1)
    """`choice` takes the likeliest option, and `generate` reads or judges the model's own reply."""
    options: OptionStyle
    """`letters` shows the options and scores their letters. `text` hides them and scores their text."""
    max_tokens: int = Field(32, ge=1)
    likelihood: Literal["per_character", "total"] = "per_character"
    """How options of unequal length are compared. The total favours short ones."""


class BenchmarkSettings(Selection, Asking):
    @property
    def selection(self) -> Selection:
        return Selection(**self.model_dump(include=set(Selection.model_fields)))

    @property
    def asking(self) -> Asking:
        return Asking(**self.model_dump(include=set(Asking.model_fields)))
