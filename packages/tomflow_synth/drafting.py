"""Asking a model for drafts of texts, until each has one that is kept."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from tomflow_core.protocols import Engine
from tomflow_core.records import Reply, Request
from tomflow_core.settings import Settings

Temperature = Annotated[float, Field(gt=0, le=2)]
MaxTokens = Annotated[int, Field(ge=1)]


class DraftingSettings(Settings):
    attempts: int = Field(3, ge=1, le=100)
    """The most drafts of each text."""
    temperature: Temperature
    max_tokens: MaxTokens
    seed: int = Field(0, ge=0)


@dataclass(frozen=True)
class Commission:
    id_prefix: str
    """A request's id is this and the attempt's number."""
    prompt: str
    cue: str
    """Where a model without a chat format goes on from."""


@dataclass(frozen=True)
class Draft:
    text: str
    unfinished: str | None
    """Why the model did not finish it."""


def rounds_of_drafts(
    engine: Engine, wanted: Mapping[str, Commission], kept: Container[str], settings: DraftingSettings, *, plain: bool
) -> Iterator[dict[str, Draft]]:
    """For each attempt, a draft of all that is wanted and not in `kept`, to which the caller adds between rounds."""
    for attempt in range(1, settings.attempts + 1):
        requests = {
            name: Request(
                request_id=f"{commission.id_prefix}{attempt}",
                mode="generate",
                prompt=commission.prompt + f"\n\n{commission.cue}" * plain,
                max_tokens=settings.max_tokens,
                stop=["\n\n"] * plain,
                temperature=settings.temperature,
                sample=settings.seed * 1000 + attempt,
            )
            for name, commission in wanted.items()
            if name not in kept
        }
        if not requests:
            return
        replies = {reply.request_id: reply for reply in engine.answer(list(requests.values()))}
        yield {name: _draft(replies[request.request_id]) for name, request in requests.items()}


def _draft(reply: Reply) -> Draft:
    unfinished = "refused" if reply.refused else "cut off" if reply.cut_off else None
    return Draft(reply.text.rpartition("</think>")[2].strip(), unfinished)
