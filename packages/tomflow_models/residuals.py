"""Reading and shifting the residual stream. Layer n is the output of the nth block, before any final norm."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from tomflow_core.errors import TomflowError
from tomflow_models.settings import Steering


def blocks(model: Any) -> torch.nn.ModuleList:
    count = model.config.get_text_config().num_hidden_layers
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.ModuleList) and len(module) == count and "vision" not in name:
            return module
    raise TomflowError(f"tomflow cannot find the {count} layers of a {model.config.model_type} model, to steer it.")


def changing(change: Callable[[torch.Tensor], torch.Tensor]) -> Callable[..., Any]:
    """A block's forward hook, after which what `change` returns takes the place of the stream."""

    def hook(_module: Any, _inputs: Any, output: Any) -> Any:
        changed = change(_stream(output))
        return (changed, *output[1:]) if isinstance(output, tuple) else changed

    return hook


def adding(vectors: torch.Tensor) -> Callable[..., Any]:
    return changing(lambda stream: stream + vectors.to(stream))


@contextmanager
def steered(model: Any, steering: Steering | None) -> Iterator[None]:
    """Meanwhile, the vector is added at every position, in the prompt and in the reply."""
    if steering is None:
        yield
        return
    layers, vector = blocks(model), torch.tensor(steering.vector)
    if not 1 <= steering.layer <= len(layers):
        raise TomflowError(f"The model has the layers 1 to {len(layers)}, and cannot be steered at {steering.layer}.")

    # First, so that whatever else reads this layer sees the shift.
    with layers[steering.layer - 1].register_forward_hook(adding(vector), prepend=True):
        yield


def residuals(model: Any, ids: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
    """From layer 1 on: the last token's state, as (layers, width), and every token's norm, as (layers, tokens)."""
    states, norms = [], []

    def keep(_module: Any, _inputs: Any, output: Any) -> None:
        stream = _stream(output)[0].float()
        states.append(stream[-1].to("cpu", copy=True))
        norms.append(stream.norm(dim=-1).cpu())

    with ExitStack() as hooks:
        for block in blocks(model):
            hooks.enter_context(block.register_forward_hook(keep))
        model.base_model(torch.tensor([ids], device=model.device), use_cache=False)
    return torch.stack(states), torch.stack(norms)


def _stream(output: Any) -> torch.Tensor:
    stream: torch.Tensor = output[0] if isinstance(output, tuple) else output
    return stream
