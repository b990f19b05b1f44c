"""The replies that GRPO learns from. They are drawn, ended and read as in a test of the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from tomflow_models import sharing, unshared
from tomflow_models.backend import Prompt
from tomflow_models.encoding import Encoder
from tomflow_train.settings import GrpoSettings


@dataclass(frozen=True)
class Replies:
    encoder: Encoder
    settings: GrpoSettings
    plain: bool
    """Without a chat format, a line break also ends a reply."""
    shared: bool

    @torch.no_grad()
    def draw(self, model: Any, prompts: Sequence[list[int]], seeds: Sequence[int]) -> list[list[int]]:
        """From the whole distribution, whatever the model's generation config says. Each keeps its last token."""
        asked = self.asked(prompts, seeds)
        budget = self.settings.pass_size * (max(map(len, prompts)) + self.settings.max_tokens)
        return [ids for _, ids in sorted((sharing if self.shared else unshared).generate(model, asked, budget))]

    def asked(self, prompts: Sequence[list[int]], seeds: Sequence[int]) -> list[Prompt]:
        most, temperature = self.settings.max_tokens, self.settings.temperature
        pairs = zip(prompts, seeds, strict=True)
        return [Prompt(ids, most, self._stops, self._over, temperature, seed) for ids, seed in pairs]

    def read(self, ids: list[int]) -> tuple[str, bool]:
        """A reply's text, and whether it was cut off."""
        text, stopped = self.encoder.read(ids, self._stops, thinking=self._thinking)
        return text, not stopped

    @property
    def _stops(self) -> list[str]:
        return ["\n"] if self.plain else []

    @property
    def _thinking(self) -> bool:
        return self.settings.format == "reasoning"

    def _over(self, ids: list[int]) -> bool:
        return len(ids) >= self.settings.max_tokens or self.encoder.is_over(ids, self._stops, thinking=self._thinking)
