"""Runs in vLLM's own environment, as a script, and so imports nothing of tomflow.

It reads one JSON message a line from standard input and answers each with one line. The first holds the
arguments of `vllm.LLM`. A later one holds calls, or the adapter for the calls after it. The worker ends when its input
closes, so it cannot outlive the job.
"""

import atexit
import gc
import json
import os
import sys
from typing import Any


def main() -> None:
    # vLLM logs to standard output, also from its child processes.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    # What the imports make lives to the end, and the collector would walk them again and again,
    # and once more at the exit.
    gc.disable()
    atexit.register(gc.freeze)
    import torch
    import vllm
    from vllm.lora.request import LoRARequest
    from vllm.platforms import current_platform

    if current_platform.is_cpu():
        # Even an eager vLLM compiles a few small functions at their first use, which on a CPU takes a C++ compiler.
        os.environ["TORCH_COMPILE_DISABLE"] = "1"
        torch._dynamo.config.disable = True
    # Only whole blocks of a prefix are reused. They hold 16 tokens on a GPU, but 128 on a CPU, where 32 is the least.
    blocks = {"block_size": 32} if current_platform.is_cpu() else {}
    start = vllm.LLM  # It is imported at its first mention.
    gc.freeze()
    gc.enable()
    llm = start(**json.loads(sys.stdin.readline()), **blocks)
    print(json.dumps(vllm.__version__), file=replies)
    adapter = None
    for number, line in enumerate(sys.stdin, 1):
        message = json.loads(line)
        if "adapter" in message:
            # vLLM keys loaded adapters by number and cached prefixes by name. Neither is ever used twice.
            named = message["adapter"]
            adapter = named and LoRARequest(f"{named['name']}-{number}", number, named["path"])
            print(json.dumps(adapter and _refusal(llm, adapter)), file=replies)
            continue
        calls = message["calls"]
        outputs = llm.generate(
            [{"prompt_token_ids": call["ids"]} for call in calls],
            [vllm.SamplingParams(**{"temperature": 0} | call["sampling"]) for call in calls],
            lora_request=adapter,
            use_tqdm=False,
        )
        results = [_result(call, output.outputs[0]) for call, output in zip(calls, outputs, strict=True)]
        print(json.dumps(results), file=replies)


def _refusal(llm: Any, adapter: Any) -> str | None:
    """Loads the adapter now. Left to the first call, a bad one would end the engine."""
    from vllm.v1.engine.exceptions import EngineDeadError

    try:
        llm.llm_engine.add_lora(adapter)
    except EngineDeadError:
        raise
    except Exception as error:
        return repr(error)
    return None


def _result(call: dict[str, Any], output: Any) -> list[float] | tuple[list[int], list[float]]:
    if wanted := call["sampling"].get("logprob_token_ids"):
        return [output.logprobs[0][token].logprob for token in wanted]
    tokens = list(output.token_ids)
    return tokens, [row[token].logprob for row, token in zip(output.logprobs or [], tokens, strict=False)]


if __name__ == "__main__":
    main()
