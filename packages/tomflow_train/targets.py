"""Which layers of a model LoRA can be put on."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.pytorch_utils import Conv1D

from tomflow_core.errors import TomflowError, suggest


def outline(config: Mapping[str, Any]) -> Any:
    """The model of a config.json, without weights."""
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(AutoConfig.for_model(**deepcopy(dict(config))), trust_remote_code=False)


def require_targets(model: Any, targets: Sequence[str]) -> None:
    """peft passes over a name that matches nothing, as long as another matches.

    The output head is no target: the loss reads its weights directly, and would not see an adapter on it.
    """
    modules, head = dict(model.named_modules()), model.get_output_embeddings()
    linear = {name for name, each in modules.items() if isinstance(each, torch.nn.Linear | Conv1D) and each is not head}
    for target in targets:
        matched = {name for name in modules if name == target or name.endswith(f".{target}")}
        if not matched or matched - linear:
            fault = "is not a linear layer inside the model" if matched else "is the name of no layer in the model"
            valid = {name.rpartition(".")[2] for name in linear}
            raise TomflowError(f"has {target}, which {fault}. {suggest('' if matched else target, valid)}")
