"""The engine for local checkpoints, on either backend."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Reply, Request
from tomflow_models.backend import Backend, Prompt
from tomflow_models.encoding import Encoder
from tomflow_models.settings import Checkpoint, InferenceSettings


class LocalEngine:
    """Turns requests into token ids, and a backend's output into replies. The weights load on first use.

    `version` enters every cache key. The caller raises it when replies computed before must not be reused.
    """

    def __init__(self, checkpoint: Checkpoint, settings: InferenceSettings, version: str = "") -> None:
        self._checkpoint = checkpoint
        self._settings = settings
        self._encoder = Encoder(checkpoint.base.path, checkpoint.format)
        self._backend: Backend | None = None
        self._capacity = 0
        adapter = checkpoint.adapter and checkpoint.adapter.content
        precision = "+".join(filter(None, [checkpoint.dtype, checkpoint.quantization]))
        self.identity = digest([version, checkpoint.base.content, adapter, precision, settings.hashed()])

    def key(self, request: Request) -> str:
        if request.mode == "choice":
            spans = self._encoder.spans(request.prompt, request.candidates)
            tokens: object = [[span.ids, span.start] for span in spans]
        else:
            tokens = [self._encoder.prompt(request.prompt), sorted(self._encoder.stop_ids)]
        return digest([self.identity, tokens, request.model_dump(exclude={"request_id", "prompt", "candidates"})])

    def answer(self, requests: Sequence[Request]) -> Iterator[Reply]:
        if not requests:
            return
        backend = self._open(longest_request(self._encoder, requests))
        for mode, run in (("choice", self._choose), ("generate", self._generate)):
            # Sorted, so that the questions on one story meet in a chunk.
            waiting = iter(sorted((r for r in requests if r.mode == mode), key=lambda request: request.prompt))
            while chunk := list(islice(waiting, backend.chunk_size)):
                yield from run(backend, chunk)

    def close(self) -> None:
        if self._backend:
            self._backend.close()
            self._backend = None

    def _open(self, longest: int) -> Backend:
        if self._settings.engine == "vllm" and longest > self._capacity:
            self.close()
        if self._backend is None:
            # Imported here, so that a job answered from the cache loads neither.
            if self._settings.engine == "vllm":
                from tomflow_models.vllm_backend import VllmBackend

                self._backend = VllmBackend(self._checkpoint, self._encoder, longest)
            else:
                from tomflow_models.transformers_backend import TransformersBackend

                self._backend = TransformersBackend(self._checkpoint, self._encoder, self._settings.batch_tokens)
            self._capacity = longest
        return self._backend

    def _choose(self, backend: Backend, requests: list[Request]) -> Iterator[Reply]:
        spans = [span for request in requests for span in self._encoder.spans(request.prompt, request.candidates)]
        totals = iter(backend.score(spans))
        for request in requests:
            logprobs = list(islice(totals, len(request.candidates)))
            if not all(map(math.isfinite, logprobs)):
                raise TomflowError(
                    f"{request.request_id}: the model gave the log-probabilities {logprobs}. "
                    "Its weights are broken, or they overflow: try `dtype: bfloat16` or `float32`."
                )
            yield Reply(request_id=request.request_id, key=self.key(request), logprobs=logprobs)

    def _generate(self, backend: Backend, requests: list[Request]) -> Iterator[Reply]:
        prompts = [
            Prompt(self._encoder.prompt(r.prompt), r.max_tokens, r.stop, partial(self._finished, r)) for r in requests
        ]
        for request, ids in zip(requests, backend.generate(prompts), strict=True):
            text, stopped = self._read(request, ids)
            yield Reply(request_id=request.request_id, key=self.key(request), text=text, cut_off=not stopped)

    def _finished(self, request: Request, ids: list[int]) -> bool:
        return len(ids) >= request.max_tokens or self._read(request, ids)[1]

    def _read(self, request: Request, ids: list[int]) -> tuple[str, bool]:
        """The reply's text, and whether it came to a stop."""
        ended = bool(ids) and ids[-1] in self._encoder.stop_ids
        # A base model often opens with a line break. To stop there would blame it for an empty reply.
        text = self._encoder.decode(ids[:-1] if ended else ids).lstrip()
        stops = [text.index(stop) for stop in request.stop if stop in text]
        return text[: min(stops, default=len(text))].rstrip(), ended or bool(stops)


def longest_request(encoder: Encoder, requests: Sequence[Request]) -> int:
    """The most tokens that a request takes. One that does not fit is an error: cutting it would change the story."""
    lengths = {request.request_id: encoder.length(request) for request in requests}
    limit = encoder.context_length
    if over := [f"{name} ({length} tokens)" for name, length in lengths.items() if limit and length > limit]:
        more = f" and {len(over) - 5} more" if len(over) > 5 else ""
        raise TomflowError(
            f"The model reads at most {limit} tokens, too few for {', '.join(over[:5])}{more}. "
            "Prompts are never cut: use a model with a longer context, a lower `max_tokens`, or other items."
        )
    return max(lengths.values(), default=0)
