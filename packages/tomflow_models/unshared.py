"""Running any causal language model the ordinary way, with each prompt read whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import torch
from transformers import GenerationConfig

from tomflow_models.drawing import draw

if TYPE_CHECKING:  # They bring pydantic, which perf.shared_stories runs without.
    from tomflow_models.backend import Prompt
    from tomflow_models.encoding import Span


def score(model: Any, spans: Sequence[Span], budget: int) -> Iterator[tuple[int, float]]:
    for indices, inputs in batches([span.ids[:-1] for span in spans], budget, model.device):
        logits = model(**inputs, use_cache=False).logits
        for row, index in enumerate(indices):
            span = spans[index]
            yield index, total_logprob(logits[row, span.start - 1 : len(span.ids) - 1], span.ids[span.start :])


def total_logprob(logits: torch.Tensor, targets: list[int]) -> float:
    return float(logits.float().log_softmax(-1)[range(len(targets)), targets].double().sum())


def last_token_states(model: Any, prompts: Sequence[list[int]], budget: int) -> Iterator[tuple[int, torch.Tensor]]:
    for indices, inputs in batches(prompts, budget, model.device):
        layers = model.base_model(**inputs, use_cache=False, output_hidden_states=True).hidden_states
        for row, index in enumerate(indices):
            yield index, torch.stack([layer[row, len(prompts[index]) - 1].cpu() for layer in layers])


def generate(model: Any, prompts: Sequence[Prompt], _budget: int) -> Iterator[tuple[int, list[int]]]:
    """One prompt at a time: a batch would need left padding, which recurrent layers read as text."""
    return enumerate(_generate_one(model, prompt) for prompt in prompts)


def _generate_one(model: Any, prompt: Prompt) -> list[int]:
    def over(ids: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
        return torch.tensor([prompt.finished(ids[0, len(prompt.ids) :].tolist())], device=ids.device)

    def only_drawn(ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        forced = torch.full_like(scores, -torch.inf)
        forced[0, draw(scores[0], prompt, ids.shape[1] - len(prompt.ids))] = 0
        return forced

    # A model's own generation config may sample or penalise repetition.
    model.generation_config = GenerationConfig(do_sample=False, max_new_tokens=2**30)
    ids = torch.tensor([prompt.ids], device=model.device)
    output = model.generate(
        ids, attention_mask=torch.ones_like(ids), stopping_criteria=[over], logits_processor=[only_drawn]
    )
    return list(output[0, len(prompt.ids) :].tolist())


def batches(
    sequences: Sequence[list[int]], budget: int, device: torch.device, beside: int = 0
) -> Iterator[tuple[list[int], dict[str, torch.Tensor]]]:
    """Pad on the right whatever the tokenizer prefers: no real token of a causal model can see that padding.

    Each row counts for `beside` more tokens than it has.
    """
    waiting = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
    while waiting:
        width = len(sequences[waiting[0]])
        count = max(1, budget // (width + beside))
        indices, waiting = waiting[:count], waiting[count:]
        rows = [sequences[index] for index in indices]
        ids = torch.tensor([row + [0] * (width - len(row)) for row in rows], device=device)
        mask = torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows], device=device)
        yield indices, {"input_ids": ids, "attention_mask": mask}
