"""Merging a checkpoint's adapter into its base model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel

from tomflow_core.errors import TomflowError
from tomflow_models.adapter_folders import CONFIG
from tomflow_models.adapters import Adapters, is_plain, stored_shapes
from tomflow_models.loading import load_base
from tomflow_models.settings import Checkpoint

_TOLERANCE = 1e-2
"""On any token's log-probability. In float32, rounding alone stays far below it."""


@torch.no_grad()
def save_merged(checkpoint: Checkpoint, folder: Path) -> None:
    """Into the weights as the study loads them, rounded or quantized, but in float32: fewer bits would lose updates."""
    assert checkpoint.adapter
    adapter = checkpoint.adapter.path
    if (checkpoint.base.path / CONFIG).exists():
        raise TomflowError("The base model holds an adapter of its own. Export the checkpoint without --merge.")
    model = load_base(replace(checkpoint, gpus=1), on_cpu=checkpoint.quantization != "nf4")
    if getattr(model, "is_quantized", False):
        try:
            model = model.dequantize()
        except NotImplementedError as error:
            raise TomflowError("The base model's quantized weights cannot be unpacked. Leave --merge out.") from error
    model = model.to("cpu", torch.float32)
    Adapters(model, reused=False).make_room(adapter)
    adapted = PeftModel.from_pretrained(model, adapter, torch_device="cpu").eval()
    ids = torch.linspace(0, model.config.get_text_config().vocab_size - 1, 16).long()[None]
    before = model(ids).logits.log_softmax(-1)
    if untied := not is_plain(adapted, stored_shapes(adapter)):
        _untie(model)
    merged = adapted.merge_and_unload()
    if untied:
        merged.config.tie_word_embeddings = merged.config.get_text_config().tie_word_embeddings = False
    if not (gap := float((merged(ids).logits.log_softmax(-1) - before).abs().max())) <= _TOLERANCE:
        raise TomflowError(
            f"Merging the adapter in {adapter} would change its log-probabilities by {gap:.2g}, so nothing was "
            "written. Use it as an adapter."
        )
    merged.save_pretrained(folder)


def _untie(model: Any) -> None:
    """Where the head and the embeddings are one table, an update that is merged into one would reach both."""
    for module in model.get_output_embeddings().modules():
        if isinstance(module, torch.nn.Linear):
            module.weight = torch.nn.Parameter(module.weight.clone())
