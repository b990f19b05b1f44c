"""The Muon optimiser, which steps along the orthogonalised momentum of each matrix.

A tiny transformer sits on a plateau before it learns to follow a name, and leaves it several times sooner with this
than with AdamW. torch's own Muon takes one matrix at a time in bfloat16, which most CPUs only emulate.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch

_MOMENTUM = 0.9
_ROUNDS, _POLYNOMIAL = 5, (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[torch.Tensor], learning_rate: float) -> None:
        shapes = defaultdict(list)
        for matrix in matrices:
            shapes[matrix.shape].append(matrix)
        groups = [{"params": own, "momentum": torch.zeros(len(own), *shape)} for shape, own in shapes.items()]
        super().__init__(groups, {"lr": learning_rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            gradients = torch.stack([matrix.grad for matrix in group["params"]])
            ahead = gradients.lerp(group["momentum"].lerp_(gradients, 1 - _MOMENTUM), _MOMENTUM)
            _, rows, columns = ahead.shape
            updates = _orthogonal(ahead.mT).mT * (rows / columns) ** 0.5 if rows > columns else _orthogonal(ahead)
            for matrix, update in zip(group["params"], updates, strict=True):
                matrix.sub_(update, alpha=group["lr"])


def _orthogonal(matrices: torch.Tensor) -> torch.Tensor:
    """Newton-Schulz iterations, which bring every singular value near 1."""
    a, b, c = _POLYNOMIAL
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = matrices @ matrices.mT
        matrices = a * matrices + (b * gram + c * gram @ gram) @ matrices
    return matrices
