"""The vLLM backend. vLLM runs in a worker process, and is given token ids."""

import json
import logging
import os
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from tomflow_core.errors import TomflowError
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
    chunk_size = 2048

    def __init__(self, checkpoint: Checkpoint, encoder: Encoder, longest: int, gpu_memory: float | None) -> None:
        self._encoder = encoder
        self._adapter: dict[str, object] | None = None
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
            version = self._exchange(engine_arguments(checkpoint, encoder, longest) | share | {"model": str(folder)})
            self.facts: dict[str, object] = {"vllm": version}
            logger.info("vLLM %s has started.", version)
            if checkpoint.adapter:
                self.use_adapter(checkpoint.adapter)
        except BaseException:
            self.close()
            raise

    def use_adapter(self, adapter: Weights) -> None:
        self._adapter = None
        without = canary_scores(self, self._encoder)
        # vLLM keys loaded adapters by number and cached prefixes by name, so both come from the content.
        number = int(adapter.content[:7], 16) + 1
        self._adapter = {"lora_name": adapter.content, "lora_int_id": number, "lora_path": str(adapter.path)}
        require_effect(adapter.path, without, canary_scores(self, self._encoder))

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
        message = {"adapter": self._adapter, "calls": [{"ids": ids, "sampling": sampling} for ids, sampling in calls]}
        return self._exchange(message)

    def _exchange(self, message: object) -> Any:
        assert self._worker.stdin
        assert self._worker.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(message), file=self._worker.stdin, flush=True)
        if line := self._worker.stdout.readline():
            return json.loads(line)
        raise TomflowError(f"vLLM stopped with exit status {self._worker.wait()}. Its own error is in the log.")


def engine_arguments(checkpoint: Checkpoint, encoder: Encoder, longest: int) -> dict[str, object]:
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
    if checkpoint.adapter:
        arguments |= {"enable_lora": True, "max_lora_rank": _rank_limit(checkpoint.adapter.path)}
    return arguments


def _rank_limit(adapter: Path) -> int:
    rank = json.loads((adapter / "adapter_config.json").read_bytes())["r"]
    if rank > _LORA_RANKS[-1]:
        raise TomflowError(f"vLLM takes adapters up to rank {_LORA_RANKS[-1]}, and {adapter} has rank {rank}.")
    return next(limit for limit in _LORA_RANKS if limit >= rank)
