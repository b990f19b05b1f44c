"""Full fine-tuning: every weight is trained, and the result is a model of its own."""

import shutil
import zlib
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor
from transformers import AutoModelForCausalLM

from tomflow_core.errors import TomflowError
from tomflow_models.folders import DESCRIPTION
from tomflow_models.settings import Checkpoint

_UNCHANGED = ".unchanged"
"""Ends the name of a file beside a saved model that equals the one that training began with."""
_AT_ONCE = 2**18
"""How many weights are rounded together."""


class WholeModel:
    """Makes a loaded model trainable, and saves it in the types that it was loaded in.

    It is trained in float32, and only its passes run in 16 bits: there, a weight of 0.05 cannot move by 0.00001.
    """

    def __init__(self, model: Any, start: Checkpoint, *, checked: bool) -> None:
        """If it is `checked`, weights that are ruined or unchanged are an error."""
        if getattr(model, "is_quantized", False) or getattr(model, "_hf_peft_config_loaded", False):
            raise TomflowError(
                f"The model in {start.base.path} is quantized or carries an adapter, so it cannot be fully "
                "fine-tuned. Name a plain model, or use `method: lora`."
            )
        self._checked = checked
        self._source = start.base.path
        # Trainers change the model's config, and FSDP its class. This copy, without weights, stays as it was loaded.
        with torch.device("meta"):
            self._outline = AutoModelForCausalLM.from_config(deepcopy(model.config), dtype=model.dtype)
        weights = model.state_dict(keep_vars=True)
        # Tied weights are stored once, under their first name.
        names = {id(tensor): name for name, tensor in reversed(weights.items())}.values()
        self._types = {name: weights[name].dtype for name in sorted(names)}
        self._start = {name: _checksum(weights[name].detach()) for name in self._types}
        self._trained = {name for name, _ in model.named_parameters()}
        in_float32(model).requires_grad_()
        model.base_model.register_forward_hook(lambda *_: _require_gathered(model.get_output_embeddings().weight))

    def save(self, model: Any, folder: Path, *, writes: bool) -> None:
        """Every process calls it, since each may hold a part of the weights. It loads with transformers alone."""
        held, weights = model.state_dict(), {}
        for name, dtype in self._types.items():
            tensor = held[name].full_tensor() if isinstance(held[name], DTensor) else held[name]
            if writes:
                weights[name] = _rounded(tensor.cpu(), dtype)
        if not writes:
            return
        if self._checked and not all(weights[name].isfinite().all() for name in self._trained):
            raise TomflowError("Training left weights that are not numbers. Lower `learning_rate`.")
        unchanged = all(_checksum(tensor) == self._start[name] for name, tensor in weights.items())
        shutil.rmtree(folder, ignore_errors=True)
        self._outline.save_pretrained(folder, state_dict=weights)
        # The tokenizer and the tokens that end a reply must be the base model's, to the byte.
        (folder / "generation_config.json").unlink(missing_ok=True)
        for path in {path for pattern in DESCRIPTION for path in self._source.glob(pattern) if path.is_file()}:
            if path.name != "config.json" and not path.name.endswith(".index.json"):
                shutil.copyfile(path, folder / path.name)
        folder.with_suffix(_UNCHANGED).unlink(missing_ok=True)
        if unchanged and self._checked:
            folder.with_suffix(_UNCHANGED).touch()

    def save_state(self, model: Any, folder: Path) -> None:
        """To resume from. transformers would rename some architectures' weights, and then resume without them."""
        held = model.state_dict()
        folder.mkdir(parents=True, exist_ok=True)
        save_file({name: held[name].contiguous() for name in self._types}, folder / "model.safetensors")


def require_changed(folder: Path) -> None:
    """Of a saved model. One that training left as it was would look like a null result."""
    if folder.with_suffix(_UNCHANGED).exists():
        raise TomflowError(
            "Training changed no weight by enough to show in the model's `dtype`. "
            "Raise `learning_rate`, or use `dtype: float32`."
        )


def in_float32(model: Any) -> Any:
    """`model.float()` would also change buffers, which the loaded model holds as it needs them."""
    for weights in model.parameters():
        weights.data = weights.data.float()
    return model


def shard_layers(model: Any, precision: MixedPrecisionPolicy | None) -> None:
    """Of a frozen model. trl shards it as one piece, which each GPU would have to hold whole."""
    for layer in [each for each in model.modules() if type(each).__name__ in (model._no_split_modules or ())][::-1]:
        fully_shard(layer, mp_policy=precision or MixedPrecisionPolicy())


def _rounded(exact: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Up or down, by chances that keep each weight's expected value. Equal weights give equal bytes.

    A short training moves most weights by less than half a step of a 16-bit type. Rounding to the nearest would undo
    that, and the result would look as if it had learned nothing.
    """
    if exact.dtype == dtype:
        return exact
    stored, parts = exact.to(dtype).contiguous(), torch.split(exact.reshape(-1), _AT_ONCE)
    draws = torch.Generator().manual_seed(_checksum(parts[0]))
    for part, nearest in zip(parts, torch.split(stored.view(-1), _AT_ONCE), strict=True):
        lost = part - nearest
        other = nearest.nextafter(torch.full_like(nearest, torch.inf).copysign(lost.to(dtype)))
        chance = lost / (other.float() - nearest)
        nearest.copy_(torch.where(torch.rand(len(part), generator=draws) < chance, other, nearest))
    return stored


def _checksum(tensor: torch.Tensor) -> int:
    return zlib.crc32(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)


def _require_gathered(head: torch.Tensor) -> None:
    """trl's loss would gather it by itself, and its gradient would then lack the other processes' examples."""
    if isinstance(head, DTensor):
        raise TomflowError("FSDP cannot fully fine-tune the output head of this architecture. Use `strategy: ddp`.")
