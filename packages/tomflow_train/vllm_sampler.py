"""Drawing GRPO's replies in vLLM, which holds its own copy of the base model beside the trainer's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from tomflow_core.errors import TomflowError
from tomflow_models.backend import Prompt
from tomflow_models.budget import release_memory
from tomflow_models.exactness import TOLERANCE
from tomflow_models.settings import Weights
from tomflow_models.vllm_backend import Draws, VllmBackend
from tomflow_train.settings import GrpoSettings
from tomflow_train.trainers import Setup


class VllmSampler:
    """Each training process has one, on its own GPU."""

    def __init__(self, setup: Setup, settings: GrpoSettings, policy: Any) -> None:
        self._policy = policy
        self._tolerance = TOLERANCE[getattr(torch, setup.start.dtype)] / min(settings.temperature, 1)
        longest = max(len(row.prompt) for row in setup.rows) + settings.max_tokens
        gpu = torch.cuda.current_device() if torch.cuda.is_available() else None
        release_memory()  # vLLM starts only if its whole share is free.
        # A new adapter changes nothing, so the canaries are shown one of its shape that does.
        probe = {name: torch.full_like(w, 0.01) if ".lora_B." in name else w for name, w in self._weights().items()}
        with self._saved(probe) as adapter:
            start = replace(setup.start, adapter=adapter)
            self._backend = VllmBackend(start, setup.encoder, longest, settings.gpu_memory, gpu=gpu, tempered=True)
        self.version = str(self._backend.facts["vllm"])

    def draw(self, prompts: Sequence[Prompt]) -> Draws:
        """From the policy as it is now."""
        with self._saved(self._weights()) as adapter:
            self._backend.load_adapter(adapter)
        return self._backend.draw(prompts)

    def require_agreement(self, gap: float, step: int) -> None:
        if not gap <= self._tolerance:
            raise TomflowError(
                f"At step {step}, vLLM's log-probabilities of its replies differ from the trainer's by {gap:.2g} a "
                f"token, over {self._tolerance:.2g}. So it does not sample from the model that is being trained. "
                "Set `training.grpo.engine: transformers`."
            )

    def close(self) -> None:
        self._backend.close()

    def _weights(self) -> dict[str, torch.Tensor]:
        return {name: weights for name, weights in self._policy.state_dict().items() if ".lora_" in name}

    @contextmanager
    def _saved(self, weights: dict[str, torch.Tensor]) -> Iterator[Weights]:
        with TemporaryDirectory(prefix="tomflow-policy-", ignore_cleanup_errors=True) as folder:
            self._policy.save_pretrained(
                folder, state_dict=weights, selected_adapters=["default"], save_embedding_layers=False
            )
            yield Weights(Path(folder), "policy")
