"""An engine that gives the cosine between a prompt and each candidate, by a sentence-transformers model."""

from collections.abc import Iterator, Sequence
from typing import Any

from tomflow_core.hashing import digest
from tomflow_core.records import Reply, Request
from tomflow_models.settings import Weights

_CHUNK = 1024


class EmbeddingEngine:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._model: Any = None
        self.identity = digest(["embedder", weights.content])
        self.facts: dict[str, object] = {}

    def key(self, request: Request) -> str:
        return digest([self.identity, request.prompt, request.candidates])

    def answer(self, requests: Sequence[Request]) -> Iterator[Reply]:
        for first in range(0, len(requests), _CHUNK):
            chunk = requests[first : first + _CHUNK]
            texts = sorted({text for request in chunk for text in (request.prompt, *request.candidates)})
            vectors = dict(zip(texts, self.embed(texts), strict=True))
            for request in chunk:
                cosines = [float(vectors[request.prompt] @ vectors[text]) for text in request.candidates]
                yield Reply(request_id=request.request_id, key=self.key(request), logprobs=cosines)

    def embed(self, texts: Sequence[str]) -> Any:
        """An array with a unit vector for each text."""
        return self._load().encode(list(texts), normalize_embeddings=True)

    def close(self) -> None:
        self._model = None

    def _load(self) -> Any:
        from sentence_transformers import SentenceTransformer  # Seconds that a job answered from the cache can save.

        if self._model is None:
            self._model = SentenceTransformer(str(self._weights.path), local_files_only=True)
        return self._model
