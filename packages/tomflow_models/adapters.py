"""Putting peft adapters on a transformers model one after another, so that none leaves a trace."""

from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from tomflow_core.errors import TomflowError
from tomflow_models.adapter_files import MATRIX, Shapes, unreadable
from tomflow_models.adapter_folders import weights_file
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

    def make_room(self, folder: Path) -> None:
        """For an adapter whose embeddings have another number of tokens than the model's."""
        if rows := embedding_rows(self._model, stored_shapes(folder)):
            self.can_be_removed = False
            self._model.resize_token_embeddings(rows, mean_resizing=False)

    def add(self, folder: Path) -> None:
        from peft import PeftModel  # Seconds of import that a base model need not pay.

        self.can_be_removed = False
        try:
            adapted = PeftModel.from_pretrained(self._model, folder).eval()
        except Exception as error:  # peft, safetensors and torch each have their own.
            if is_out_of_memory(error):
                raise
            raise TomflowError(f"The adapter in {folder} cannot be loaded: {str(error)[:500]}") from error
        if not is_plain(adapted, stored_shapes(folder)):
            return  # It may have overwritten weights of the model's own.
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


def stored_shapes(adapter: Path) -> Shapes:
    path = weights_file(adapter)
    try:
        if path.suffix == ".bin":
            return {name: list(each.shape) for name, each in torch.load(path, "meta", weights_only=True).items()}
        with safe_open(path, "pt") as file:
            return {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
    except Exception as error:  # safetensors, pickle and torch each have their own.
        raise unreadable(adapter, error) from error


def embedding_rows(model: Any, adapter: Shapes) -> int | None:
    """The tokens of an adapter's own embeddings, if they are not as many as the model's."""
    tables = (model.get_input_embeddings(), model.get_output_embeddings())
    prefixes = tuple(f"base_model.model.{name}." for name, module in model.named_modules() if module in tables)
    own = [name for name in adapter if name.startswith(prefixes) and name.endswith(".weight") and "lora_" not in name]
    return next((adapter[name][0] for name in own if adapter[name][0] != len(tables[0].weight)), None)


def is_plain(adapted: Any, shapes: Shapes) -> bool:
    """It only adds a product of two matrices to weights of the model's blocks. The head's may be the embeddings'."""
    layers = [module for module in adapted.modules() if hasattr(module, "lora_A")]
    return (
        all(map(MATRIX.fullmatch, shapes))
        and adapted.get_output_embeddings() not in layers
        and not any(layer.lora_variant for layer in layers)
    )
