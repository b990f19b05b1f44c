"""How a push would have to change, for a model to prefer other answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from tomflow_models.encoding import Span
from tomflow_models.residuals import adding, blocks

_BACKWARD = 4
"""A token takes about so many times the memory when its gradient is kept."""


class Contest(NamedTuple):
    """Two answers to one prompt."""

    goal: Span
    rival: Span
    strength: float
    """The multiple of the push that this prompt gets."""


def slope(model: Any, contests: Sequence[Contest], layer: int, vectors: np.ndarray, budget: int) -> np.ndarray:
    """The gradient, by `vectors`, of the summed log-probability that each goal wins against its rival.

    They are added to the output of `layer` at each prompt's last tokens, as in `pushes`.
    """
    model.requires_grad_(False)
    push = torch.tensor(vectors, dtype=torch.float32, requires_grad=True)
    longest = max(len(span.ids) for each in contests for span in (each.goal, each.rival))
    together = max(1, budget // (2 * _BACKWARD * longest))
    with torch.enable_grad():
        for first in range(0, len(contests), together):
            _wins(model, contests[first : first + together], layer, push).backward()  # type: ignore[no-untyped-call]
    assert push.grad is not None
    return push.grad.numpy()


def _wins(model: Any, contests: Sequence[Contest], layer: int, push: torch.Tensor) -> torch.Tensor:
    """Answers of one token share a row. No real token of a causal model can see the padding on the right."""

    def read(span: Span, strength: float) -> tuple[tuple[int, ...], int, float]:
        return tuple(span.ids[:-1]), span.start, strength

    rows = list(dict.fromkeys(read(span, each.strength) for each in contests for span in (each.goal, each.rival)))
    width = max(len(ids) for ids, _, _ in rows)
    pad = torch.nn.functional.pad
    added = torch.stack([pad(strength * push, (0, 0, end - len(push), width - end)) for _, end, strength in rows])
    ids = torch.tensor([[*ids, *[0] * (width - len(ids))] for ids, _, _ in rows], device=model.device)
    with blocks(model)[layer - 1].register_forward_hook(adding(added)):
        logits = model(input_ids=ids, attention_mask=torch.ones_like(ids), use_cache=False).logits

    def logprob(span: Span, strength: float) -> torch.Tensor:
        own, answer = (
            logits[rows.index(read(span, strength)), span.start - 1 : len(span.ids) - 1],
            span.ids[span.start :],
        )
        return torch.as_tensor(own.float().log_softmax(-1)[range(len(answer)), answer].sum())

    leads = [logprob(each.goal, each.strength) - logprob(each.rival, each.strength) for each in contests]
    return torch.nn.functional.logsigmoid(torch.stack(leads)).sum()
