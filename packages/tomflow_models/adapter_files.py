"""What an adapter's files say, read without torch."""

import json
import re
from pathlib import Path

from safetensors import SafetensorError, safe_open

from tomflow_core.errors import TomflowError

Shapes = dict[str, list[int]]

MATRIX = re.compile(r"base_model\.model\.(.+)\.lora_[AB]\.weight")
VLLM_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
"""The values that vLLM's `max_lora_rank` accepts."""
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError)


def adapter_rank(adapter: Path) -> int:
    try:
        config = json.loads((adapter / "adapter_config.json").read_bytes())
        return max(map(int, [config["r"], *(config.get("rank_pattern") or {}).values()]))
    except _UNREADABLE as error:
        raise unreadable(adapter, error) from error


def rank_limit(adapter: Path) -> int:
    """What vLLM must be started with to take it."""
    rank = adapter_rank(adapter)
    if rank > VLLM_RANKS[-1]:
        raise TomflowError(f"vLLM takes adapters up to rank {VLLM_RANKS[-1]}, and {adapter} has rank {rank}.")
    return next(limit for limit in VLLM_RANKS if limit >= rank)


def weight_shapes(folder: Path) -> Shapes:
    """Quantized weights are left out, since they may be stored packed."""
    shapes: Shapes = {}
    for path in sorted(folder.glob("*.safetensors")):
        with safe_open(path, "numpy") as file:
            slices = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118
            shapes |= {name: s.get_shape() for name, s in slices.items() if s.get_dtype() in ("F32", "F16", "BF16")}
    return shapes


def require_fit(adapter: Path, base: Shapes) -> None:
    """vLLM pads a matrix that is too small, and skips a layer that the model lacks, both without a word.

    A module that the base's files store under another name cannot be checked.
    """
    try:
        shapes = weight_shapes(adapter)
    except _UNREADABLE as error:
        raise unreadable(adapter, error) from error
    kinds = {_any_layer(name) for name in base}
    for module in sorted({found[1] for name in shapes if (found := MATRIX.fullmatch(name))}):
        a, b = (shapes.get(f"base_model.model.{module}.lora_{half}.weight", []) for half in "AB")
        weight = base.get(f"{module}.weight")
        if weight is None and _any_layer(f"{module}.weight") in kinds:
            fault = f"the model has no {module}"
        # GPT-2 stores its weights transposed.
        elif len(a) != 2 or len(b) != 2 or a[0] != b[1] or weight not in (None, [b[0], a[1]], [a[1], b[0]]):
            fault = f"its matrices for {module} are {b} and {a}, and the model's is {weight}"
        else:
            continue
        raise TomflowError(f"The adapter in {adapter} does not fit: {fault}. Use the model that it was trained on.")


def _any_layer(name: str) -> str:
    return re.sub(r"\.\d+\.", ".N.", name)


def unreadable(adapter: Path, error: Exception) -> TomflowError:
    return TomflowError(
        f"The adapter in {adapter} cannot be read ({repr(error)[:300]}). Restore its files, or train it again."
    )
