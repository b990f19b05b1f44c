"""What an engine asks of the library that runs a local model. Backends see only token ids."""

from collections.abc import Callable, Sequence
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


class Backend(Protocol):
    @property
    def chunk_size(self) -> int:
        """How many requests to send at once. A killed job loses at most this many."""

    def score(self, spans: Sequence[Span]) -> list[float]:
        """The total log-probability of each span."""

    def generate(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        """The greedy continuation of each prompt, up to the token at which it is `finished`."""

    def close(self) -> None: ...


def canaries(encoder: Encoder) -> list[Span]:
    return [encoder.spans(prompt, [answer])[0] for prompt, answer in _CANARIES]


def require_effect(adapter: Path, without: Sequence[float], with_adapter: Sequence[float]) -> None:
    """An adapter that is not applied looks like a null result, so each must move the canaries' log-probabilities."""
    if max(abs(a - b) for a, b in zip(without, with_adapter, strict=True)) < 1e-5:
        raise TomflowError(
            f"The adapter in {adapter} does not change the model's output. Either the engine ignored it, or "
            "training changed nothing: check the learning rate and the loss in the training log."
        )
