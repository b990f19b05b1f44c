"""The transformers backend: option likelihood, generation and hidden states."""

import logging
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
import torch

from tomflow_models import sharing, unshared
from tomflow_models.backend import Prompt, canaries, require_effect
from tomflow_models.encoding import Encoder, Span
from tomflow_models.loading import load_base
from tomflow_models.settings import Checkpoint

logger = logging.getLogger(__name__)

_LOGIT_ROWS = 256
"""Positions projected onto the vocabulary at once."""


class TransformersBackend:
    chunk_size = 128

    def __init__(self, checkpoint: Checkpoint, encoder: Encoder, batch_tokens: int) -> None:
        self._model = load_base(checkpoint).eval()
        self._budget = batch_tokens
        self.shares = sharing.can_share(self._model) and checkpoint.gpus == 1
        if not self.shares:
            case = "several GPUs" if checkpoint.gpus > 1 else self._model.config.model_type
            logger.warning("Story sharing is not known to be exact for %s: reading each prompt whole.", case)
        if checkpoint.adapter:
            from peft import PeftModel  # Seconds of import that a base model need not pay.

            without = self.score(canaries(encoder))
            adapted = PeftModel.from_pretrained(self._model, checkpoint.adapter.path).eval()
            # Merging is faster, but in 16 bits or fewer it rounds small updates away.
            exact = checkpoint.dtype == "float32" and not getattr(self._model, "is_quantized", False)
            self._model = adapted.merge_and_unload() if exact else adapted.get_base_model()
            require_effect(checkpoint.adapter.path, without, self.score(canaries(encoder)))

    @torch.inference_mode()
    def score(self, spans: Sequence[Span]) -> list[float]:
        if not self.shares:
            return unshared.score(self._model, spans, self._budget)
        head = self._model.get_output_embeddings()
        contexts, starts = [span.ids[:-1] for span in spans], [span.start - 1 for span in spans]
        states = torch.cat(sharing.final_states(self._model.base_model, head.weight, contexts, starts, self._budget))
        targets = torch.tensor([token for span in spans for token in span.ids[span.start :]], device=states.device)
        pieces = zip(torch.split(states, _LOGIT_ROWS), torch.split(targets[:, None], _LOGIT_ROWS), strict=True)
        logprobs = torch.cat([head(rows).float().log_softmax(-1).gather(1, ids) for rows, ids in pieces])
        values = logprobs.flatten().tolist()
        bounds = accumulate((len(span.ids) - span.start for span in spans), initial=0)
        return [sum(values[first:last]) for first, last in pairwise(bounds)]

    @torch.inference_mode()
    def generate(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        def finished(index: int, reply: list[int]) -> bool:
            return prompts[index].finished(reply)

        ids = [prompt.ids for prompt in prompts]
        if self.shares:
            return sharing.generate(self._model, ids, finished, self._budget)
        return unshared.generate(self._model, ids, finished)

    @torch.inference_mode()
    def hidden_states(self, prompts: Sequence[list[int]]) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each prompt's index and its last token's states: the embedding, then the output of each layer."""
        read = sharing.last_token_states if self.shares else unshared.last_token_states
        for index, states in read(self._model, prompts, self._budget):
            yield index, states.float().cpu().numpy()

    def close(self) -> None:
        del self._model
