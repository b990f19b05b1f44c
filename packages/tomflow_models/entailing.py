"""An engine that gives how likely a prompt is to entail each candidate, by a classifier trained on inference."""

from collections.abc import Iterator, Sequence
from typing import Any

from tomflow_core.hashing import digest
from tomflow_core.records import Reply, Request
from tomflow_models.architectures import entailment_label
from tomflow_models.settings import Weights

_CHUNK = 256
_BATCH = 16


class EntailmentEngine:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._model: Any = None
        self.identity = digest(["entailer", weights.content])
        self.facts: dict[str, object] = {}

    def key(self, request: Request) -> str:
        return digest([self.identity, request.prompt, request.candidates])

    def answer(self, requests: Sequence[Request]) -> Iterator[Reply]:
        """A request too long for the classifier gets no log-probabilities: cut short, it could say otherwise."""
        model = self._load()
        for first in range(0, len(requests), _CHUNK):
            chunk = requests[first : first + _CHUNK]
            pairs = sorted({(request.prompt, text) for request in chunk for text in request.candidates})
            pairs = [pair for pair in pairs if len(model.tokenizer(*pair).input_ids) <= model.max_seq_length]
            found = dict(zip(pairs, self._entailed(pairs), strict=True))
            for request in chunk:
                asked = [(request.prompt, text) for text in request.candidates]
                logprobs = [found[pair] for pair in asked] if all(pair in found for pair in asked) else []
                yield Reply(request_id=request.request_id, key=self.key(request), logprobs=logprobs)

    def close(self) -> None:
        self._model = None

    def _entailed(self, pairs: list[tuple[str, str]]) -> list[float]:
        if not pairs:
            return []
        logits = self._model.predict(pairs, batch_size=_BATCH, convert_to_tensor=True, show_progress_bar=False)
        return list(logits.float().log_softmax(dim=-1)[:, self._label].tolist())

    def _load(self) -> Any:
        from sentence_transformers import CrossEncoder  # Seconds that a job answered from the cache can save.

        if self._model is None:
            model = CrossEncoder(str(self._weights.path), local_files_only=True)
            self._model, self._label = model, entailment_label(model.config.id2label)
        return self._model
