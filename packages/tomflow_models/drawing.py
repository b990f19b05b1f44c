"""Choosing a reply's next token."""

import random
from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from tomflow_models.backend import Prompt


def draw(logits: torch.Tensor, prompt: "Prompt", position: int) -> int:
    """A sample depends only on the prompt's seed and the position, and so not on the batch or on a restart."""
    if not prompt.temperature:
        return int(logits.argmax())
    cumulative = (logits.double() / prompt.temperature).softmax(-1).cumsum(-1)
    point = random.Random(f"{prompt.seed}/{position}").random() * cumulative[-1]
    return int(torch.searchsorted(cumulative, point))
