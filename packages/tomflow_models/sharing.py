"""Running a transformer over token trees, so that a story that several questions share is computed once."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from tomflow_models.trees import Tree, batch_trees, grow_trees

# Other architectures can accept a tree mask and be silently wrong: a sliding window or a convolution sees
# the neighbouring branch. Each one listed here is tested against the plain path.
_EXACT = frozenset({"gpt2", "llama", "qwen2", "qwen3"})

Finished = Callable[[int, list[int]], bool]
"""Says whether the reply to the prompt with this index is over, given its tokens so far."""


def can_share(model: Any) -> bool:
    config = model.config
    windowed = "sliding_attention" in (getattr(config, "layer_types", None) or [])
    return config.model_type in _EXACT and not windowed


def final_states(
    forward: Callable[..., Any], like: torch.Tensor, sequences: Sequence[list[int]], starts: Sequence[int], budget: int
) -> list[torch.Tensor]:
    """For each sequence, the last layer's states from position `start` on.

    `forward` is the model's backbone, and `like` any of its weights. Gradients flow as usual.
    """
    states: dict[int, torch.Tensor] = {}
    for trees in batch_trees(grow_trees(sequences, budget), budget, padding=0.1):
        inputs, _ = _inputs(trees, like)
        hidden = forward(**inputs, use_cache=False).last_hidden_state
        tails = [(row, index, path[starts[index] :]) for row, index, path in _paths(trees)]
        # One gather for the batch: the backward pass of each allocates a tensor as large as `hidden`.
        gathered = hidden[[row for row, _, tail in tails for _ in tail], [n for _, _, tail in tails for n in tail]]
        pieces = gathered.split([len(tail) for _, _, tail in tails])
        states |= {index: piece for (_, index, _), piece in zip(tails, pieces, strict=True)}
    return [states[index] for index in range(len(sequences))]


def last_token_states(model: Any, prompts: Sequence[list[int]], budget: int) -> Iterator[tuple[int, torch.Tensor]]:
    """Yield each prompt's index, and the states of its last token as a (layers + 1, width) tensor."""
    for trees in batch_trees(grow_trees(prompts, budget), budget, padding=0.1):
        inputs, _ = _inputs(trees, model.get_input_embeddings().weight)
        layers = model.base_model(**inputs, use_cache=False, output_hidden_states=True).hidden_states
        for row, index, path in _paths(trees):
            yield index, torch.stack([layer[row, path[-1]] for layer in layers])


def generate(model: Any, prompts: Sequence[list[int]], finished: Finished, budget: int) -> list[list[int]]:
    """Continue each prompt greedily."""
    replies: list[list[int]] = [[] for _ in prompts]
    # A decoding step costs nearly the same for few rows as for many, so fuller batches are worth more padding.
    for trees in batch_trees(grow_trees(prompts, budget), budget, padding=0.4):
        _decode(model, trees, replies, finished)
    return replies


def _decode(model: Any, trees: list[Tree], replies: list[list[int]], finished: Finished) -> None:
    """Read the trees once. Each step then appends one token per unfinished branch to that branch's row."""
    head = model.get_output_embeddings()
    inputs, ancestors = _inputs(trees, head.weight)
    cache = DynamicCache()
    hidden = model.base_model(**inputs, cache=cache, use_cache=True).last_hidden_state
    rows, indices, paths = (list(column) for column in zip(*_paths(trees), strict=True))
    lengths = {index: len(path) for index, path in zip(indices, paths, strict=True)}
    leaves = [path[-1] for path in paths]
    states, visible = hidden[rows, leaves], ancestors[rows, leaves]
    while True:
        for index, token in zip(indices, head(states).argmax(-1).tolist(), strict=True):
            replies[index].append(token)
        live = [n for n, index in enumerate(indices) if not finished(index, replies[index])]
        if not live:
            return
        indices, visible = [indices[n] for n in live], visible[live]
        kept = sorted({rows[n] for n in live})
        if len(kept) < len(set(rows)):
            cache.batch_select_indices(torch.tensor(kept, device=visible.device))
        rows = [kept.index(rows[n]) for n in live]
        slots = _slots(rows)
        width = max(slots) + 1
        visible = torch.cat([visible, torch.eye(width, dtype=torch.bool, device=visible.device)[slots]], dim=1)
        # An unused slot sees everything, so that its softmax is defined. No branch ever sees it.
        mask = visible.new_ones(len(kept), width, visible.shape[1])
        mask[rows, slots] = visible
        tokens, positions = torch.zeros(2, len(kept), width, dtype=torch.long, device=visible.device)
        tokens[rows, slots] = tokens.new_tensor([replies[index][-1] for index in indices])
        positions[rows, slots] = tokens.new_tensor([lengths[index] + len(replies[index]) - 1 for index in indices])
        states = model.base_model(
            input_ids=tokens,
            position_ids=positions,
            attention_mask=_additive(mask, head.weight.dtype),
            cache=cache,
            use_cache=True,
        ).last_hidden_state[rows, slots]


def _slots(rows: list[int]) -> list[int]:
    """Number the branches within each row."""
    seen: Counter[int] = Counter()
    slots = []
    for row in rows:
        slots.append(seen[row])
        seen[row] += 1
    return slots


def _paths(trees: list[Tree]) -> Iterator[tuple[int, int, list[int]]]:
    return ((row, index, path) for row, tree in enumerate(trees) for index, path in tree.paths.items())


def _inputs(trees: list[Tree], like: torch.Tensor) -> tuple[dict[str, torch.Tensor], torch.Tensor]:
    """The backbone's arguments, and which nodes each node sees. A padding node sees only itself."""
    width = max(map(len, trees))
    tokens = torch.tensor([tree.tokens + [0] * (width - len(tree)) for tree in trees], device=like.device)
    positions = torch.tensor([tree.positions + [0] * (width - len(tree)) for tree in trees], device=like.device)
    ends = torch.tensor([tree.ends + list(range(len(tree) + 1, width + 1)) for tree in trees], device=like.device)
    node = torch.arange(width, device=like.device)
    visible = (node[None, None, :] <= node[None, :, None]) & (node[None, :, None] < ends[:, None, :])
    return {"input_ids": tokens, "position_ids": positions, "attention_mask": _additive(visible, like.dtype)}, visible


def _additive(visible: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Eager attention adds the mask to the scores whatever its type, so a boolean mask would hide nothing."""
    mask = torch.zeros(visible.shape, dtype=dtype, device=visible.device)
    return mask.masked_fill_(~visible, torch.finfo(dtype).min)[:, None]
