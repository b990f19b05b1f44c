"""Attention over a token tree, as an attention function of transformers.

A pass is one flat row of tokens. One mask over all of it would cost the square of its length, mostly for pairs that
cannot see each other. So it is cut into blocks of neighbouring tokens, and each gathers only the keys that it needs.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface

from tomflow_models.trees import Run

NAME = "tomflow_tree"

# On Hopper and Blackwell cards torch tries cuDNN's attention first, which makes and keeps a plan for each new shape.
# Nearly every pass has one, on the plain path too. Without it, a call with a mask gets the memory-efficient kernel, and
# one without gets FlashAttention, as on other cards. It is set for the process, so that a recomputed layer has it too.
torch.backends.cuda.enable_cudnn_sdp(False)


@dataclass(frozen=True)
class Costs:
    rows: int
    """The most tokens in a block."""
    block: int
    """Starting another block takes as long as this many pairs of a query and a key."""
    key: int = 16
    """Gathering a key takes as long as this many such pairs."""


# The GPU's are estimated from the time to launch a kernel, not measured. Neither can change a result.
COSTS = {"cpu": Costs(rows=256, block=4_000), "cuda": Costs(rows=1024, block=1_000_000)}


def costs_on(device: torch.device) -> Costs:
    return COSTS.get(device.type, COSTS["cuda"])


@dataclass
class Memory:
    """Each layer's keys and values by slot, for the passes that follow."""

    capacity: int
    layers: dict[int, torch.Tensor] = field(default_factory=dict)

    def store(self, layer: int, slots: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
        if layer not in self.layers:
            self.layers[layer] = pairs.new_empty(self.capacity, *pairs.shape[1:])
        return self.layers[layer].index_copy_(0, slots, pairs)


class _Block:
    def __init__(self, runs: list[Run], device: torch.device) -> None:
        slots = np.unique(np.concatenate([run.path for run in runs]))
        on_path, positions = np.zeros((len(runs), len(slots)), dtype=bool), np.zeros_like(slots)
        for number, run in enumerate(runs):
            columns = slots.searchsorted(run.path)
            on_path[number, columns], positions[columns] = True, np.arange(len(columns))
        self.slots = torch.tensor(slots, device=device)
        self._on_path = torch.tensor(on_path.repeat([len(run.tokens) for run in runs], axis=0), device=device)
        self._key_positions = torch.tensor(positions, device=device)
        self._positions = _positions(runs, device)
        self._masks: dict[int | None, torch.Tensor] = {}

    def __len__(self) -> int:
        return len(self._positions)

    def mask(self, window: int | None, copies: int, dtype: torch.dtype) -> torch.Tensor:
        """A sliding window counts positions in a token's own sequence, not places in the row."""
        if window not in self._masks:
            visible = self._on_path & (self._key_positions <= self._positions[:, None])
            if window:
                visible &= self._key_positions > self._positions[:, None] - window
            # The memory-efficient kernel copies a mask in every layer, unless its rows start at multiples of 8.
            rows, keys = visible.shape
            mask = visible.new_zeros(copies, rows, keys + -keys % 8, dtype=dtype)[..., :keys]
            self._masks[window] = mask.masked_fill_(~visible, -torch.inf).view(-1, keys)
        return self._masks[window]


class Layout:
    """What each token of a pass sees. Without a `memory`, the pass must hold the whole tree, with slots in order."""

    def __init__(self, runs: list[Run], memory: Memory | None, device: torch.device) -> None:
        self.memory = memory
        self.slots = torch.tensor(np.concatenate([run.path[run.start :] for run in runs]), device=device)
        self.blocks = [_Block(group, device) for group in _group(runs, costs_on(device))]
        self._ids = torch.tensor([token for run in runs for token in run.tokens], device=device)
        self._positions = _positions(runs, device)

    def arguments(self) -> dict[str, Any]:
        """For the model's backbone, which hands `tree` on to each layer's attention."""
        return {"input_ids": self._ids[None], "position_ids": self._positions[None], "use_cache": False, "tree": self}


@contextmanager
def tree_attention(model: Any) -> Iterator[None]:
    plain, model.config._attn_implementation = model.config._attn_implementation, NAME
    try:
        yield
    finally:
        model.config._attn_implementation = plain


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    _mask: None,
    *,
    tree: Layout,
    scaling: float,
    dropout: float = 0.0,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **_: object,
) -> tuple[torch.Tensor, None]:
    pairs = torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)], dim=1)
    if tree.memory:
        pairs = tree.memory.store(module.layer_idx, tree.slots, pairs)
    heads, groups, width = query.shape[1], key.shape[1], query.shape[3]
    outputs = []
    for block, queries in zip(tree.blocks, torch.split(query, list(map(len, tree.blocks)), dim=2), strict=True):
        keys, values = pairs.index_select(0, block.slots).permute(1, 2, 0, 3)[:, None].unbind()
        # The heads that share keys become further rows, so that the keys need no copy for each.
        rows = queries.reshape(1, groups, -1, width)
        mask = block.mask(sliding_window, heads // groups, query.dtype)
        if softcap:
            scores = softcap * torch.tanh(rows @ keys.mT * (scaling / softcap)) + mask
            weights = torch.nn.functional.dropout(scores.softmax(-1, dtype=torch.float32), dropout)
            attended = weights.to(values.dtype) @ values
        else:
            attended = torch.nn.functional.scaled_dot_product_attention(
                rows, keys, values, mask, dropout, scale=scaling
            )
        outputs.append(attended.reshape(1, heads, len(block), -1).transpose(1, 2))
    return torch.cat(outputs, dim=1), None


AttentionInterface.register(NAME, _attend)


def _group(runs: list[Run], costs: Costs) -> list[list[Run]]:
    """A run joins the block before it, unless a block of its own would be quicker."""
    groups: list[list[Run]] = []
    rows = keys = 0
    for run in (piece for whole in runs for piece in _cut(whole, costs.rows)):
        count, fresh = len(run.tokens), len(run.path) - (_overlap(groups[-1][-1], run) if groups else 0)
        apart = (rows + costs.key) * keys + (count + costs.key) * len(run.path) + costs.block
        if groups and rows + count <= costs.rows and (rows + count + costs.key) * (keys + fresh) <= apart:
            groups[-1].append(run)
            rows, keys = rows + count, keys + fresh
        else:
            groups.append([run])
            rows, keys = count, len(run.path)
    return groups


def _cut(run: Run, size: int) -> list[Run]:
    starts = range(0, len(run.tokens), size)
    return [Run(run.tokens[first : first + size], run.path[: run.start + first + size]) for first in starts]


def _overlap(first: Run, second: Run) -> int:
    shorter = min(len(first.path), len(second.path))
    return int(np.count_nonzero(first.path[:shorter] == second.path[:shorter]))


def _positions(runs: list[Run], device: torch.device) -> torch.Tensor:
    return torch.tensor([position for run in runs for position in range(run.start, len(run.path))], device=device)
