"""A training step that runs out of memory is taken in parts, with the same gradient."""

import logging
from copy import deepcopy
from typing import Any

import torch

from tomflow_core.errors import TomflowError
from tomflow_models.budget import is_out_of_memory, release_memory

logger = logging.getLogger(__name__)


class HalvingSteps:
    """A mixin for trl's trainers."""

    sequences_per_row: int
    averages_rows: bool
    """The loss is a mean over the rows given, so a part's must be weighted by its share of them."""
    accelerator: Any
    _metrics: Any

    _most_rows: int | None = None
    _share = 1.0

    def training_step(self, model: Any, inputs: dict[str, torch.Tensor], count: Any = None) -> torch.Tensor:
        rows = len(inputs["input_ids"]) // self.sequences_per_row
        # A failed attempt may have added some of its gradient to that of the passes before it.
        gradients = [(w, None if w.grad is None else w.grad.clone()) for w in model.parameters() if w.requires_grad]
        metrics = deepcopy(self._metrics)
        while True:
            size = min(rows, self._most_rows or rows)
            try:
                return self._step_in_parts(model, inputs, count, torch.split(torch.arange(rows), size))
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            self._halve(size)
            self._metrics = deepcopy(metrics)
            for weights, gradient in gradients:
                weights.grad = None if gradient is None else gradient.clone()

    def compute_loss(self, *arguments: Any, **options: Any) -> torch.Tensor:
        loss: torch.Tensor = super().compute_loss(*arguments, **options)  # type: ignore[misc]
        return loss * self._share if self.averages_rows else loss

    def _step_in_parts(
        self, model: Any, inputs: dict[str, torch.Tensor], count: Any, parts: tuple[torch.Tensor, ...]
    ) -> torch.Tensor:
        rows, losses = sum(map(len, parts)), []
        for part in parts:
            self._share = len(part) / rows
            # DPO's batch holds all the chosen answers, then all the rejected ones, and some values once for each pair.
            chosen = {name: torch.unflatten(t, 0, (-1, rows))[:, part].flatten(0, 1) for name, t in inputs.items()}
            losses.append(super().training_step(model, chosen, count))  # type: ignore[misc]
        self._share = 1.0
        return torch.stack(losses).sum()

    def _halve(self, size: int) -> None:
        # The other processes would wait for gradients that never come.
        if self.accelerator.num_processes > 1:
            raise TomflowError(
                "Out of memory in training. Halve `batch_size` and double `accumulation`, "
                "or set `gradient_checkpointing: true`."
            )
        if size == 1:
            raise TomflowError(
                "Out of memory in training, even with one example in a pass. "
                "Set `gradient_checkpointing: true`, a smaller `dtype`, or `training.quantization: nf4`."
            )
        self._most_rows = (size + 1) // 2
        release_memory()
        logger.warning("Out of memory: going on with %d examples in a pass, and the same steps.", self._most_rows)
