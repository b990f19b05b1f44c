"""Running an encoder-decoder. Its encoder reads in both directions, so no two prompts can share a story."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutput

from tomflow_core.errors import TomflowError
from tomflow_models.backend import Prompt
from tomflow_models.drawing import draw
from tomflow_models.encoding import Span
from tomflow_models.unshared import batches, total_logprob


def score(model: Any, lead: list[int], spans: Sequence[Span], budget: int) -> Iterator[tuple[int, float]]:
    """The encoder reads a prompt once for all its options. `lead` is given to the decoder, and is not scored."""
    options: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for index, span in enumerate(spans):
        options[tuple(span.ids[: span.start])].append(index)
    prompts = list(options)
    for numbers, inputs in batches(list(map(list, prompts)), budget, model.device):
        states, mask = model.get_encoder()(**inputs).last_hidden_state, inputs["attention_mask"]
        asked = [(row, index) for row, number in enumerate(numbers) for index in options[prompts[number]]]
        replies = [spans[index].ids[spans[index].start :] for _, index in asked]
        # Each option makes keys and values of its whole prompt, which count against the budget too.
        for places, written in batches([lead + each[:-1] for each in replies], budget, model.device, mask.shape[1]):
            rows = [asked[place][0] for place in places]
            logits = _decode(model, states[rows], mask[rows], written["input_ids"], use_cache=False).logits
            for table, place in zip(logits[:, len(lead) - 1 :], places, strict=True):
                yield asked[place][1], total_logprob(table[: len(replies[place])], replies[place])


def generate(model: Any, lead: list[int], prompts: Sequence[Prompt], budget: int) -> Iterator[tuple[int, list[int]]]:
    """Not by the model's own `generate`, whose stored settings may search, ban repeats or force a length."""
    for indices, inputs in batches([prompt.ids for prompt in prompts], budget, model.device):
        states = model.get_encoder()(**inputs).last_hidden_state
        replies: dict[int, list[int]] = {row: [] for row in range(len(indices))}
        written, cache = [lead] * len(indices), None
        while replies:
            ids = torch.tensor(written, device=model.device)
            output = _decode(model, states, inputs["attention_mask"], ids, cache=cache, use_cache=True)
            logits, cache = output.logits[:, -1].float(), output.cache
            if not logits[list(replies)].amax(-1).isfinite().all():
                raise TomflowError(
                    "The model gave logits that are not numbers. Its weights are broken, or they overflow: "
                    "try `dtype: bfloat16` or `float32`."
                )
            written = [each[-1:] for each in written]  # A finished row repeats its last token, which nothing reads.
            for row, reply in list(replies.items()):
                prompt = prompts[indices[row]]
                reply.append(draw(logits[row], prompt, len(reply)))
                written[row] = reply[-1:]
                if prompt.finished(reply):
                    yield indices[row], replies.pop(row)


def _decode(model: Any, states: torch.Tensor, mask: torch.Tensor, ids: torch.Tensor, **options: Any) -> Any:
    read = BaseModelOutput(last_hidden_state=states)
    return model(encoder_outputs=read, attention_mask=mask, decoder_input_ids=ids, **options)
