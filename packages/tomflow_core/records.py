"""The records that jobs pass to each other."""

from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

Mode = Literal["choice", "generate"]
Status = Literal["scored", "unparsed", "truncated", "unjudged"]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Item(Record):
    """One question with its gold answer."""

    item_id: str
    """Unique within its source."""
    cluster: str
    """The story. Items of one cluster are not independent, so splits, folds and intervals keep them together."""
    context: str
    question: str
    options: list[str] = []
    """Empty for a free answer."""
    answer: str
    """The gold text: one of the options, if there are any."""
    foil: str | None = None
    """A plausible wrong answer, which DPO rejects."""
    rubric: str | None = None
    """What earns 2, 1 and 0, for an answer that a judge scores."""
    tags: dict[str, str] = {}
    """Properties to select, break down and probe by."""

    @model_validator(mode="after")
    def _answer_is_an_option(self) -> Self:
        if self.options and self.answer not in self.options:
            raise ValueError(f'{self.item_id}: the answer "{self.answer}" is none of the options {self.options}')
        return self


@dataclass(frozen=True)
class ItemSet:
    """The usable items of a source."""

    items: list[Item]
    dropped: dict[str, int] = field(default_factory=dict)
    """How many rows were left out, by reason."""


class Example(Record):
    """One training example."""

    example_id: str
    cluster: str
    prompt: str
    chosen: str
    """The continuation to learn."""
    rejected: str | None = None
    """The continuation that DPO pushes down."""


class Request(Record):
    """One call to a model."""

    request_id: str
    mode: Mode
    """`choice` asks for the log-probability of each candidate, and `generate` for greedy text."""
    prompt: str
    candidates: list[str] = []
    """Continuations of the prompt, with their leading space."""
    max_tokens: int = 0
    stop: list[str] = []
    """Strings that end a reply once it holds more than white space."""


class Reply(Record):
    """What a model returned for a request."""

    request_id: str
    key: str
    """A hash of everything that determines this reply, under which it is cached."""
    text: str = ""
    logprobs: list[float] = []
    """For each candidate, the sum over its tokens."""
    cut_off: bool = False
    """Generation ended at `max_tokens`."""


class Judgment(Record):
    """A judge's score for one free answer."""

    score: int | None
    """0, 1 or 2; None if the answer could not be judged."""
    probabilities: list[float] = []
    """What the judge gave to each label, before normalising."""
    note: str = ""
    """Why there is no score."""


class Verdict(Record):
    """How one checkpoint did on one item."""

    benchmark: str
    metric: str
    item_id: str
    cluster: str
    status: Status
    score: float | None
    """From 0 to 1. Unparsed and truncated replies score 0. An unjudged one has none: it is not the model's error."""
    response: str
    """The reply, or the likeliest option."""
    cut_off: bool = False
