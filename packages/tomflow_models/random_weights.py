"""Making a loaded model one that has never been trained."""

from typing import Any

import torch

from tomflow_core.errors import TomflowError

_USUAL_SPREAD = 0.02
_REMEDY = "The probes' baseline needs them. Set `probing.baselines: false` to go without it."


@torch.no_grad()
def randomise(model: Any, seed: int) -> None:
    """Draw every weight as the architecture does before training.

    In place, so that it keeps its GPUs and its quantization, and takes no more memory than it did. Of quantized
    weights it knows only bitsandbytes' in 4 bits.
    """
    torch.manual_seed(seed)
    for module in model.modules():
        module._is_hf_initialized = False  # transformers leaves alone whatever has this mark.
        if hasattr(getattr(module, "weight", None), "quant_state"):
            _draw_in_4_bits(module, getattr(model.config.get_text_config(), "initializer_range", _USUAL_SPREAD))
    drawn = {name: weight for name, weight in model.named_parameters() if not hasattr(weight, "quant_state")}
    for weight in drawn.values():
        weight._is_hf_initialized = False
        weight.fill_(torch.nan)  # So that no trained weight can be left unnoticed.
    for buffer in model.buffers():
        buffer._is_hf_initialized = False
    model.initialize_weights()
    for name, weight in drawn.items():
        if weight.isnan().any():
            raise TomflowError(f"transformers draws no random values for this model's {name}. {_REMEDY}")


def _draw_in_4_bits(layer: Any, spread: float) -> None:
    old = layer.weight
    values = torch.empty(old.quant_state.shape, dtype=old.quant_state.dtype, device=old.device).normal_(0, spread)
    packing = {name: getattr(old, name) for name in ("blocksize", "compress_statistics", "quant_type", "quant_storage")}
    layer.weight = type(old)(values, requires_grad=False, module=layer, **packing).to(old.device)
    layer.weight._is_hf_initialized = True
