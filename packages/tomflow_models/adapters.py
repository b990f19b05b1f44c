"""Putting LoRA adapters on a transformers model one after another, so that none leaves a trace."""

from pathlib import Path
from typing import Any

import torch

from tomflow_core.errors import TomflowError
from tomflow_models.budget import is_out_of_memory


class Adapters:
    """It changes the model in place."""

    def __init__(self, model: Any, *, reused: bool) -> None:
        self._model = model
        self._reused = reused
        self._adapted: Any = None
        self._merged = False
        self._originals: dict[torch.nn.Module, torch.Tensor] = {}
        self.can_be_removed = True

    def add(self, folder: Path) -> None:
        from peft import PeftModel  # Seconds of import that a base model need not pay.

        self.can_be_removed = False
        try:
            adapted = PeftModel.from_pretrained(self._model, folder).eval()
        except Exception as error:  # peft, safetensors and torch each have their own.
            if is_out_of_memory(error):
                raise
            raise TomflowError(f"The adapter in {folder} cannot be loaded: {str(error)[:500]}") from error
        # Merging is faster, but in 16 bits or fewer it rounds small updates away.
        if self._model.dtype == torch.float32 and not getattr(self._model, "is_quantized", False):
            for layer in (module.base_layer for module in adapted.modules() if hasattr(module, "lora_A")):
                # Subtracting the update again would leave its rounding behind.
                if self._reused and layer not in self._originals:
                    self._originals[layer] = layer.weight.detach().to("cpu", copy=True)
            adapted.merge_and_unload()
            self._merged, self.can_be_removed = True, self._reused
        else:
            self._adapted, self.can_be_removed = adapted, True

    @torch.no_grad()
    def remove(self) -> None:
        assert self.can_be_removed
        if self._merged:
            for layer, weight in self._originals.items():
                layer.get_parameter("weight").copy_(weight)
        elif self._adapted is not None:
            self._adapted.unload()
        self._merged, self._adapted = False, None
