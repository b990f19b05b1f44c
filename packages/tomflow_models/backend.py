"""What an engine asks of the library that runs a local model. Backends see only token ids."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tomflow_core.errors import TomflowError
from tomflow_models.encoding import Encoder, Span

_CANARIES = [
    ("Sam left the keys on the table. Question: Where will Sam look?\nAnswer:", " on the table"),
    ("Her voice was velvet. Question: What does this mean?\nAnswer:", " It was soft."),
]


@dataclass(frozen=True)
class Prompt:
    ids: list[int]
    max_tokens: int
    stop: list[str]
    """A hint of where a backend may pause to ask `finished`."""
    finished: Callable[[list[int]], bool]
    """Says whether a reply with these tokens is over."""
    temperature: float = 0.0
    seed: int = 0


class Backend(Protocol):
    @property
    def chunk_size(self) -> int:
        """The most requests to send at once."""

    @property
    def facts(self) -> dict[str, object]:
        """How it ran, for a manifest."""

    def score(self, spans: Sequence[Span]) -> Iterator[tuple[int, float]]:
        """Each span's index and total log-probability, as they become ready."""

    def generate(self, prompts: Sequence[Prompt]) -> Iterator[tuple[int, list[int]]]:
        """Each prompt's index and continuation, up to the token at which it is `finished`."""

    def close(self) -> None: ...


def canary_scores(backend: Backend, encoder: Encoder) -> list[float]:
    spans = [encoder.spans(prompt, [answer])[0] for prompt, answer in _CANARIES]
    return [total for _, total in sorted(backend.score(spans))]


def require_effect(adapter: Path, without: Sequence[float], with_adapter: Sequence[float]) -> None:
    """An adapter that is not applied looks like a null result, so each must move the canaries' log-probabilities."""
    if not all(map(math.isfinite, with_adapter)):
        raise TomflowError(
            f"The adapter in {adapter} gives log-probabilities that are not numbers. "
            "Check the learning rate and the loss in the training log."
        )
    if max(abs(a - b) for a, b in zip(without, with_adapter, strict=True)) < 1e-5:
        raise TomflowError(
            f"The adapter in {adapter} does not change the model's output. Either the engine ignored it, or "
            "training changed nothing: check the learning rate and the loss in the training log."
        )
