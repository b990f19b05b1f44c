"""The vLLM backend. vLLM runs in a worker process, and is given token ids."""

import json
import logging
import math
import os
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from tomflow_core.errors import TomflowError
from tomflow_models.adapter_files import adapter_rank, require_fit, weight_shapes
from tomflow_models.backend import Prompt, canary_scores, require_effect
from tomflow_models.encoding import Encoder, Span
from tomflow_models.folders import with_one_copy
from tomflow_models.settings import Checkpoint, Weights
from tomflow_models.vllm_environment import vllm_python

logger = logging.getLogger(__name__)

_WORKER = Path(__file__).with_name("vllm_worker.py")
_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
"""The values that `max_lora_rank` accepts."""


class VllmBackend:
    """It starts on the checkpoint's own adapter. `adapters` are the others that `use_adapter` may be given."""

    chunk_size = 2048

    def __init__(
        self,
        checkpoint: Checkpoint,
        encoder: Encoder,
        longest: int,
        gpu_memory: float | None,
        adapters: Sequence[Weights] = (),
    ) -> None:
        arguments = engine_arguments(checkpoint, encoder, longest, adapters)
        self._encoder = encoder
        self._gpus = checkpoint.gpus
        self._takes_adapters = "enable_lora" in arguments
        self._refused: Weights | None = None
        self._links = ExitStack()
        python = vllm_python()
        search_path = f"{python.parent}{os.pathsep}{os.environ.get('PATH', '')}"
        self._worker = subprocess.Popen(
            [python, "-P", _WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={"VLLM_NO_USAGE_STATS": "1", **os.environ, "PATH": search_path},
        )
        try:
            share = {"gpu_memory_utilization": gpu_memory} if gpu_memory else {}
            # Where no index names the weights, vLLM reads every safetensors file in the folder.
            folder = self._links.enter_context(with_one_copy(checkpoint.base.path))
            version = self._exchange(arguments | share | {"model": str(folder)})
            self.facts: dict[str, object] = {"vllm": version}
            logger.info("vLLM %s has started.", version)
            if self._takes_adapters:
                self._shapes = weight_shapes(folder)
                self._base_canaries = canary_scores(self, encoder)
            self.use_adapter(checkpoint.adapter)
        except BaseException:
            self.close()
            raise

    @property
    def alive(self) -> bool:
        """False once it is closed, or vLLM has ended. It then takes a new backend to go on."""
        return self._worker.poll() is None

    def use_adapter(self, adapter: Weights | None) -> None:
        """For the requests from now on. None is the base model. After a failure, nothing answers until a success."""
        try:
            self.load_adapter(adapter)
            if adapter:
                canaries = canary_scores(self, self._encoder)
                if not all(map(math.isfinite, canaries)):
                    raise TomflowError(
                        f"The adapter in {adapter.path} gives log-probabilities that are not numbers. "
                        "Check the learning rate and the loss in the training log."
                    )
                require_effect(adapter.path, self._base_canaries, canaries)
        except BaseException:
            self._refused = adapter
            raise

    def load_adapter(self, adapter: Weights | None) -> None:
        """`use_adapter` without the canaries, for a caller that checks by other means that it is in use."""
        self._refused = adapter
        if adapter:
            if not self._takes_adapters:
                raise TomflowError(f"vLLM was started without adapters, so it cannot use {adapter.path}.")
            _rank_limit(adapter.path)
            require_fit(adapter.path, self._shapes)
        named = adapter and {"name": adapter.content, "path": str(adapter.path.absolute())}
        if refusal := self._exchange({"adapter": named}):
            if self._gpus > 1:
                # vLLM stops reading its workers' answers at the first error, and would take the rest for later ones.
                self.close()
            raise TomflowError(f"vLLM cannot load the adapter in {adapter and adapter.path}: {refusal}")
        self._refused = None

    def score(self, spans: Sequence[Span]) -> Iterator[tuple[int, float]]:
        """One single-token generation for each distinct context: `prompt_logprobs` would bypass the prefix cache."""
        steps = [[(tuple(span.ids[:n]), span.ids[n]) for n in range(span.start, len(span.ids))] for span in spans]
        wanted: defaultdict[tuple[int, ...], set[int]] = defaultdict(set)
        for context, token in (step for span in steps for step in span):
            wanted[context].add(token)
        calls = [
            (context, {"max_tokens": 1, "detokenize": False, "logprob_token_ids": sorted(tokens)})
            for context, tokens in wanted.items()
        ]
        found = {
            context: dict(zip(sorted(tokens), logprobs, strict=True))
            for (context, tokens), logprobs in zip(wanted.items(), self._run(calls), strict=True)
        }
        if not all(math.isfinite(value) for values in found.values() for value in values.values()):
            # Blocks of the cache are reused without being cleared, and a NaN can outlast a mask.
            self.close()
        return enumerate(sum(found[context][token] for context, token in span) for span in steps)

    def generate(self, prompts: Sequence[Prompt]) -> Iterator[tuple[int, list[int]]]:
        """vLLM also pauses at a stop string that opens a reply. Such a reply is sent back to go on."""
        replies: list[list[int]] = [[] for _ in prompts]
        waiting = list(zip(prompts, replies, strict=True))
        while waiting:
            calls = [(prompt.ids + reply, self._sampling(prompt, len(reply))) for prompt, reply in waiting]
            for (_, reply), tokens in zip(waiting, self._run(calls), strict=True):
                if not tokens:
                    raise TomflowError("vLLM returned no token for a prompt. Its log has the details.")
                reply.extend(tokens)
            waiting = [(prompt, reply) for prompt, reply in waiting if not prompt.finished(reply)]
        return enumerate(replies)

    def close(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._worker.communicate(timeout=30)
        self._worker.kill()
        self._worker.wait()
        self._links.close()

    def _sampling(self, prompt: Prompt, done: int) -> dict[str, object]:
        return {
            "max_tokens": prompt.max_tokens - done,
            "stop": prompt.stop,
            "stop_token_ids": sorted(self._encoder.stop_ids),
            "ignore_eos": True,
        } | ({"temperature": prompt.temperature, "seed": prompt.seed + done} if prompt.temperature else {})

    def _run(self, calls: Sequence[tuple[Sequence[int], dict[str, Any]]]) -> Any:
        if self._refused:
            raise TomflowError(f"vLLM answers nothing, since the adapter in {self._refused.path} was refused.")
        return self._exchange({"calls": [{"ids": ids, "sampling": sampling} for ids, sampling in calls]})

    def _exchange(self, message: object) -> Any:
        assert self._worker.stdin
        assert self._worker.stdout
        if self.alive:
            with suppress(BrokenPipeError):
                print(json.dumps(message), file=self._worker.stdin, flush=True)
            if line := self._worker.stdout.readline():
                return json.loads(line)
        raise TomflowError(f"vLLM stopped with exit status {self._worker.wait()}. Its own error is in the log.")


def engine_arguments(
    checkpoint: Checkpoint, encoder: Encoder, longest: int, adapters: Sequence[Weights] = ()
) -> dict[str, object]:
    """The arguments of `vllm.LLM`, for requests of up to `longest` tokens."""
    arguments: dict[str, object] = {
        "model": str(checkpoint.base.path),
        # It would prefer Mistral's own files, consolidated.safetensors and params.json.
        "config_format": "hf",
        "load_format": "hf",
        "dtype": checkpoint.dtype,
        "max_model_len": min(max(longest + 1, 256), encoder.context_length or 2**30),
        "tensor_parallel_size": checkpoint.gpus,
        "enable_prefix_caching": True,
        "enforce_eager": True,
        # A model's own generation config may sample or penalise repetition.
        "generation_config": "vllm",
    }
    if checkpoint.quantization == "fp8":
        arguments["quantization"] = "fp8_per_tensor"
    if checkpoint.adapter or adapters:
        limit = _rank_limit(checkpoint.adapter.path) if checkpoint.adapter else _LORA_RANKS[0]
        for adapter in adapters:
            with suppress(TomflowError):  # It fails alone, when its turn comes.
                limit = max(limit, _rank_limit(adapter.path))
        # One adapter is held at a time, on the GPU and off it. Loading the next one evicts it.
        arguments |= {"enable_lora": True, "max_lora_rank": limit, "max_loras": 1, "max_cpu_loras": 1}
    return arguments


def _rank_limit(adapter: Path) -> int:
    rank = adapter_rank(adapter)
    if rank > _LORA_RANKS[-1]:
        raise TomflowError(f"vLLM takes adapters up to rank {_LORA_RANKS[-1]}, and {adapter} has rank {rank}.")
    return next(limit for limit in _LORA_RANKS if limit >= rank)
