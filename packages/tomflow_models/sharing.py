"""Running a transformer over token trees, so that a story that several questions share is computed once.

`unshared` has the same functions for the ordinary way. Each yields its results as they become ready, by index.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from tomflow_models.drawing import draw
from tomflow_models.tree_attention import Layout, Memory, tree_attention
from tomflow_models.trees import Branch, Pass, schedule

if TYPE_CHECKING:  # They bring pydantic, which perf.shared_stories runs without.
    from tomflow_models.backend import Prompt
    from tomflow_models.encoding import Span

_LOGIT_ROWS = 256
"""Positions projected onto the vocabulary at once."""
_OPEN_BUDGETS = 4
"""Unfinished replies and their prompts may fill this many budgets. A step costs little more for many than for few."""


def score(
    model: Any, spans: Sequence[Span], budget: int, see: Callable[[list[Branch], torch.Tensor], None] | None = None
) -> Iterator[tuple[int, float]]:
    """`see` is shown what `final_states` yields."""
    for ready, states in final_states(model, [span.ids[:-1] for span in spans], budget):
        if see:
            see(ready, states)
        scored = [spans[branch.index] for branch in ready]
        slots = np.concatenate([branch.path[span.start - 1 :] for branch, span in zip(ready, scored, strict=True)])
        targets = np.array([token for span in scored for token in span.ids[span.start :]])
        starts = np.cumsum([0] + [len(span.ids) - span.start for span in scored[:-1]])
        totals = np.add.reduceat(_logprobs(model, states, slots, targets), starts)
        yield from zip((branch.index for branch in ready), totals.tolist(), strict=True)


def generate(model: Any, prompts: Sequence[Prompt], budget: int) -> Iterator[tuple[int, list[int]]]:
    """Each pass takes a step in every open reply, and reads new prompts as there is room for them."""
    ids, limits = [prompt.ids for prompt in prompts], [prompt.max_tokens for prompt in prompts]
    for step, _, output in _passes(model, ids, budget, limits):
        states = output.last_hidden_state[0, _last_rows(step)]
        tables = (logits(model, rows) for rows in states.split(_LOGIT_ROWS))
        choices = (pair for table in tables for pair in zip(table, table.argmax(-1).tolist(), strict=True))
        for branch, (row, likeliest) in zip(step.ready, choices, strict=True):
            prompt = prompts[branch.index]
            reply = branch.ids[len(prompt.ids) :]
            token = draw(row, prompt, len(reply)) if prompt.temperature else likeliest
            reply.append(token)
            if prompt.finished(reply):
                yield branch.index, reply
            else:
                branch.ids.append(token)


def last_token_states(model: Any, prompts: Sequence[list[int]], budget: int) -> Iterator[tuple[int, torch.Tensor]]:
    """The states of each prompt's last token, as a (layers + 1, width) tensor."""
    for step, _, output in _passes(model, prompts, budget, [0] * len(prompts), output_hidden_states=True):
        rows = _last_rows(step)
        states = torch.stack([layer[0, rows] for layer in output.hidden_states], dim=1)
        yield from zip((branch.index for branch in step.ready), states, strict=True)


def final_states(
    model: Any, sequences: Sequence[list[int]], budget: int
) -> Iterator[tuple[list[Branch], torch.Tensor]]:
    """Branches that have been read, and the last layer's states by slot. Both hold only until the next are yielded."""
    states = None
    for step, layout, output in _passes(model, sequences, budget):
        hidden = output.last_hidden_state[0]
        if states is None:
            assert layout.memory
            states = hidden.new_empty(layout.memory.capacity, hidden.shape[1])
        states[layout.slots] = hidden
        if step.ready:
            yield step.ready, states


def trainable_states(
    forward: Callable[..., Any], device: torch.device, sequences: Sequence[list[int]], starts: Sequence[int]
) -> list[torch.Tensor]:
    """For each sequence, the last layer's states from position `start` on, in one pass through which gradients flow.

    `forward` is the backbone of a model that stays set to tree attention: checkpointing runs it again, later.
    """
    total = sum(map(len, sequences))
    (step,) = schedule(sequences, budget=total, capacity=total)
    hidden = forward(**Layout(step.runs, None, device).arguments()).last_hidden_state[0]
    paths = {branch.index: branch.path for branch in step.ready}
    tails = [paths[index][start:] for index, start in enumerate(starts)]
    # One gather for the batch: the backward pass of each allocates a tensor as large as `hidden`.
    gathered = hidden.index_select(0, torch.tensor(np.concatenate(tails), device=device))
    return list(gathered.split([len(tail) for tail in tails]))


def logits(model: Any, states: torch.Tensor) -> torch.Tensor:
    raw: torch.Tensor = model.get_output_embeddings()(states)
    cap = getattr(model.config, "final_logit_softcapping", None)
    return (torch.tanh(raw / cap) * cap if cap else raw).float()


def _passes(
    model: Any, sequences: Sequence[list[int]], budget: int, replies: Sequence[int] | None = None, **options: bool
) -> Iterator[tuple[Pass, Layout, Any]]:
    reply = max(replies or [0])
    lengths = [len(ids) + reply for ids in sequences]
    memory = Memory(min(sum(lengths), 2 * max(lengths, default=0) + budget * (_OPEN_BUDGETS if reply else 1)))
    for step in schedule(sequences, budget, memory.capacity, replies):
        layout = Layout(step.runs, memory, model.device)
        with tree_attention(model):
            output = model.base_model(**layout.arguments(), **options)
        yield step, layout, output


def _last_rows(step: Pass) -> list[int]:
    """Where each ready branch ends in the pass. They have a run each, and only the last run may belong to none."""
    return [end - 1 for end in accumulate(len(run.tokens) for run in step.runs[: len(step.ready)])]


def _logprobs(model: Any, states: torch.Tensor, slots: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The log-probability of each target after its slot. Options that part at one slot share its projection."""
    distinct, rows = np.unique(slots, return_inverse=True)
    values = np.empty(len(slots))
    for first in range(0, len(distinct), _LOGIT_ROWS):
        table = logits(model, states[distinct[first : first + _LOGIT_ROWS].tolist()]).log_softmax(-1)
        here = (first <= rows) & (rows < first + _LOGIT_ROWS)
        values[here] = table[(rows[here] - first).tolist(), targets[here].tolist()].tolist()
    return values
