"""Loading a checkpoint with transformers."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM

from tomflow_core.errors import TomflowError
from tomflow_models.settings import Checkpoint


def load_base(checkpoint: Checkpoint) -> Any:
    """The base model, on the first GPU if there is one."""
    folder = checkpoint.base.path
    dtype = getattr(torch, checkpoint.dtype)
    model, report = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, output_loading_info=True)
    # transformers would fill these with random numbers and only warn.
    if missing := sorted(report["missing_keys"]):
        raise TomflowError(
            f"The model in {folder} lacks {len(missing)} of its weights, such as {missing[0]}. "
            "Use a whole causal language model."
        )
    return model.to("cuda" if torch.cuda.is_available() else "cpu")
