"""A model that is trained in some of its layers, and as it was before training in the others."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from tomflow_core.errors import TomflowError
from tomflow_models.adapters import Adapters
from tomflow_models.budget import Budget
from tomflow_models.encoding import Span
from tomflow_models.exactness import TOLERANCE, Guard
from tomflow_models.loading import load_base
from tomflow_models.patches import Text
from tomflow_models.residuals import blocks
from tomflow_models.settings import Checkpoint, Weights

OUTSIDE = 0
"""Stands for all that is in no block: the embeddings, the last norm and the head."""

_Switches = dict[int, list[Callable[[bool], None]]]


class Switchboard:
    def __init__(self, checkpoint: Checkpoint, untrained: Weights, batch_tokens: int) -> None:
        """A checkpoint without an adapter is a whole trained model, whose weights are exchanged with `untrained`."""
        self._model, self._budget = load_base(checkpoint).eval(), Budget(batch_tokens)
        self.layers = len(blocks(self._model))
        if checkpoint.adapter:
            self._switches = _of_adapter(self._model, checkpoint.adapter)
        else:
            self._switches = _of_weights(self._model, load_base(replace(checkpoint, base=untrained), on_cpu=True))
        self.changed = frozenset(self._switches)
        """The layers in which training changed anything."""
        self._on = self.changed
        self._guard = Guard(self._model, "the model is spread over several GPUs" if checkpoint.gpus > 1 else None)

    @property
    def facts(self) -> dict[str, object]:
        return {"sharing": self._guard.verdict, "batch_tokens": self._budget.tokens}

    def log_odds(self, texts: Sequence[Text], trained: Collection[int]) -> list[float]:
        """With only these layers as training left them."""
        wanted = self.changed.intersection(trained)
        for layer in wanted ^ self._on:
            for switch in self._switches[layer]:
                switch(layer in wanted)
        self._on = wanted
        spans = [Span([*text.prompt, *answer], len(text.prompt)) for text in texts for answer in text.answers]
        with torch.inference_mode():
            found = dict(self._budget.spend(self._guard.score, spans))
        return [found[2 * number] - found[2 * number + 1] for number in range(len(texts))]


def _of_adapter(model: Any, adapter: Weights) -> _Switches:
    """The adapter is not merged, so that peft can leave out each of its modules."""
    from peft import PeftModel
    from peft.tuners.tuners_utils import BaseTunerLayer
    from peft.utils.other import AuxiliaryTrainingWrapper

    Adapters(model, reused=False).make_room(adapter.path)
    before = _sample(model)
    PeftModel.from_pretrained(model, adapter.path).eval()
    layer_of = {module: number for number, block in enumerate(blocks(model), 1) for module in block.modules()}
    switches: _Switches = defaultdict(list)
    for module in model.modules():
        if isinstance(module, BaseTunerLayer | AuxiliaryTrainingWrapper):
            switches[layer_of.get(module, OUTSIDE)].append(module.enable_adapters)
    every = [switch for own in switches.values() for switch in own]
    for switch in every:
        switch(False)
    if not (_sample(model) - before).abs().max() <= TOLERANCE[model.dtype]:
        raise TomflowError(
            f"The adapter in {adapter.path} overwrites weights of the model's own, such as biases, so it cannot be "
            "switched off. Set `mechanisms.adapter: false`, or leave it out of `mechanisms.checkpoints`."
        )
    for switch in every:
        switch(True)
    return switches


@torch.no_grad()
def _sample(model: Any) -> torch.Tensor:
    ids = torch.arange(8, device=model.device)[None]
    logits: torch.Tensor = model(ids, use_cache=False).logits
    return logits.float().log_softmax(-1)


def _of_weights(model: Any, untrained: Any) -> _Switches:
    """The weights that are not in use wait in the CPU's memory."""
    layer_of = {weight: number for number, block in enumerate(blocks(model), 1) for weight in block.parameters()}
    earlier = dict(untrained.named_parameters(remove_duplicate=False))
    switches: _Switches = defaultdict(list)

    def exchange(weight: torch.Tensor, spare: torch.Tensor, _on: bool) -> None:
        weight.data, spare.data = spare.data.to(weight.device), weight.data.cpu()

    for name, weight in model.named_parameters():
        if not torch.equal(weight.cpu(), earlier[name]):
            switches[layer_of.get(weight, OUTSIDE)].append(partial(exchange, weight, earlier[name].detach()))
    return switches
