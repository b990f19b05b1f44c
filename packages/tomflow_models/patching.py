"""Running patches: the plain way, with a hook in the model's own forward pass, and a fast way that is checked by it."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

from tomflow_core.errors import TomflowError
from tomflow_models import sharing, unshared
from tomflow_models.adapters import Adapters
from tomflow_models.budget import Budget
from tomflow_models.exactness import TOLERANCE, Guard
from tomflow_models.loading import load_base
from tomflow_models.patches import Patch, Text, simplest, unpatched
from tomflow_models.residuals import blocks
from tomflow_models.settings import Checkpoint
from tomflow_models.tree_attention import Layout, Memory, tree_attention
from tomflow_models.trees import Run, Slots

logger = logging.getLogger(__name__)

T = TypeVar("T")

_CHECKED = 3
"""How many patches of the longest text are also run the plain way."""
_SLACK = 3
"""`TOLERANCE` is for a mean gap in one log-probability. Here it is the largest gap, in a difference of two."""
_LOGIT_ROWS = 256


class Patcher:
    def __init__(self, model: Any, batch_tokens: int, obstacle: str | None = None) -> None:
        self._model, self._budget = model, Budget(batch_tokens)
        self._refusal, self._checked = Guard(model, obstacle).refusal, 0
        self.layers = len(blocks(model))

    @classmethod
    def of(cls, checkpoint: Checkpoint, batch_tokens: int) -> "Patcher":
        model = load_base(checkpoint).eval()
        if checkpoint.adapter:
            adapters = Adapters(model, reused=False)
            adapters.make_room(checkpoint.adapter.path)
            adapters.add(checkpoint.adapter.path)
        return cls(model, batch_tokens, "the model is spread over several GPUs" if checkpoint.gpus > 1 else None)

    @property
    def facts(self) -> dict[str, object]:
        return {"sharing": f"off: {self._refusal}" if self._refusal else "on", "batch_tokens": self._budget.tokens}

    @torch.inference_mode()
    def log_odds(self, groups: Sequence[Sequence[Patch]]) -> Iterator[tuple[int, list[float]]]:
        """Yield each group's index and its patches' log-odds. A group is patches among the same few texts."""

        def work(left: list[Sequence[Patch]], budget: int) -> Iterator[tuple[int, list[float]]]:
            sizes = [sum(len(text.tokens) for text in _texts(group)) for group in left]
            longest_first = sorted(range(len(left)), key=lambda index: -sizes[index])
            for chunk in _within(budget, longest_first, sizes.__getitem__):
                found = self._run([patch for index in chunk for patch in left[index]], budget)
                yield from ((index, [found[patch] for patch in left[index]]) for index in chunk)

        yield from self._budget.spend(work, groups)

    def _run(self, patches: list[Patch], budget: int) -> dict[Patch, float]:
        if not self._refusal:
            found = fast(self._model, patches, budget)
            self._check(found, budget)
            if not self._refusal:
                return found
        return plain(self._model, patches, budget)

    def _check(self, found: dict[Patch, float], budget: int) -> None:
        """On the patches that did most, whenever a text is longer than all before."""
        longest = max((patch.into for patch in found), key=lambda text: len(text.tokens))
        if len(longest.tokens) <= self._checked:
            return
        own = [patch for patch in found if patch.into == longest]
        before = found.get(unpatched(longest), 0.0)
        own.sort(key=lambda patch: (not 0 < patch.layer < self.layers, -abs(found[patch] - before)))
        expected = plain(self._model, own[:_CHECKED], budget)
        gap = float(np.max([abs(found[patch] - value) for patch, value in expected.items()]))
        self._checked = len(longest.tokens)
        logger.info("On texts of up to %d tokens, fast and plain patching differ by %.1e.", self._checked, gap)
        if not gap <= _SLACK * TOLERANCE[self._model.dtype]:
            self._refusal = f"its patched log-odds differed from the plain path's by {gap:.2g}"
            logger.warning("Each patched prompt is read whole, which is slower, since %s.", self._refusal)


def plain(model: Any, patches: Sequence[Patch], budget: int) -> dict[Patch, float]:
    """For any causal model. Each patch reads its whole text, through every layer."""
    layers, donated = blocks(model), dict[tuple[tuple[int, ...], int], torch.Tensor]()
    by_layer = _by_layer(patches)
    donors = list(dict.fromkeys(ids for patch in patches for ids in _sequences(patch.donor)))

    def keep(rows: list[int], layer: int, stream: torch.Tensor) -> torch.Tensor:
        donated.update({(donors[index], layer): stream[row].clone() for row, index in enumerate(rows)})
        return stream

    for rows, inputs in unshared.batches(list(map(list, donors)), budget, model.device):
        with ExitStack() as hooks:
            for layer in by_layer:
                hooks.enter_context(_at_layer(layers, layer, partial(keep, rows, layer)))
            model.base_model(**inputs, use_cache=False)

    def copy(runs: list[tuple[Patch, int]], stream: torch.Tensor) -> torch.Tensor:
        stream = stream.clone()
        for row, (patch, side) in enumerate(runs):
            places = [place for place, position in enumerate(patch.into.paths[side]) if position in patch.positions]
            stream[row, places] = donated[_sequences(patch.donor)[side], patch.layer][places]
        return stream

    found = dict.fromkeys(patches, 0.0)
    for layer, own in by_layer.items():
        # Two answers of one token are read from the same sequence.
        runs = [(patch, side) for patch in own for side in range(1 + (patch.into.paths[0] != patch.into.paths[1]))]
        sequences = [list(_sequences(patch.into)[side]) for patch, side in runs]
        for rows, inputs in unshared.batches(sequences, budget, model.device):
            with _at_layer(layers, layer, partial(copy, [runs[index] for index in rows])):
                logits = model(**inputs, use_cache=False).logits
            for row, (patch, side) in enumerate(runs[index] for index in rows):
                text = patch.into
                for answer, path, sign in zip(text.answers, text.paths, (1, -1), strict=True):
                    if path == text.paths[side]:
                        read = logits[row, len(text.prompt) - 1 : len(path)]
                        found[patch] += sign * unshared.total_logprob(read, list(answer))
    return found


class _Row(NamedTuple):
    """A text in a pass of the fast way."""

    text: Text
    slots: Slots
    """Of all its positions."""
    first: int
    """The positions before this one were computed earlier."""

    @property
    def runs(self) -> list[Run]:
        tokens, length = self.text.tokens, len(self.text.prompt)
        answers = zip(self.text.answers, self.text.paths, strict=True)
        tails = [Run(list(answer[:-1]), self.slots[path]) for answer, path in answers if answer[:-1]]
        return [Run(tokens[self.first : length], self.slots[:length]), *tails]


def fast(model: Any, patches: Sequence[Patch], budget: int) -> dict[Patch, float]:
    """For a model that may share stories. A patch computes only the layers above it, from its first position on."""
    layers, texts, simple = blocks(model), _texts(patches), {patch: simplest(patch) for patch in patches}
    by_layer = _by_layer([patch for patch in simple.values() if patch.positions])
    ends = list(accumulate(len(text.tokens) for text in texts))
    slots = {text: np.arange(end - len(text.tokens), end) for text, end in zip(texts, ends, strict=True)}
    memory = Memory(ends[-1] + max(budget, *map(len, slots.values())))
    found, kept = dict[Patch, float](), defaultdict[int, list[torch.Tensor]](list)

    def keep(layer: int, stream: torch.Tensor) -> torch.Tensor:
        kept[layer].append(stream[0].clone())
        return stream

    with ExitStack() as hooks:
        for layer in by_layer:
            hooks.enter_context(_at_layer(layers, layer, partial(keep, layer)))
        for some in _within(budget, texts, lambda text: len(text.tokens)):
            rows = [_Row(text, slots[text], 0) for text in some]
            found.update(zip(map(unpatched, some), _pass(model, rows, memory), strict=True))
    for layer, own in by_layer.items():
        stream = torch.cat(kept.pop(layer))
        for chunk in _within(budget, own, lambda patch: len(patch.into.tokens) - _first(patch)):
            rows, sources, free = [], [], ends[-1]
            for patch in chunk:
                first, mixed = _first(patch), slots[patch.into].copy()
                mixed[list(patch.positions)] = slots[patch.donor][list(patch.positions)]
                sources += mixed[first:].tolist()
                mixed[first:] = np.arange(free, free := free + len(mixed) - first)
                rows.append(_Row(patch.into, mixed, first))
            with _starting_at(layers, layer, stream[sources][None]):
                found.update(zip(chunk, _pass(model, rows, memory), strict=True))
    return {patch: found[own] for patch, own in simple.items()}


def _first(patch: Patch) -> int:
    return min(*patch.positions, len(patch.into.prompt) - 1)


def _pass(model: Any, rows: list[_Row], memory: Memory) -> list[float]:
    """Each row's log-odds. Only the positions that predict an answer's token are projected on the vocabulary."""
    layout = Layout([run for row in rows for run in row.runs], memory, model.device)
    with tree_attention(model):
        states = model.base_model(**layout.arguments()).last_hidden_state[0]
    terms, start = [], 0
    for number, (text, _, first) in enumerate(rows):
        for answer, path, sign in zip(text.answers, text.paths, (1, -1), strict=True):
            read = zip(path[len(text.prompt) - 1 :], answer, strict=True)
            terms += [(number, start + position - first, token, sign) for position, token in read]
        start += len(text.tokens) - first
    totals = np.zeros(len(rows))
    for offset in range(0, len(terms), _LOGIT_ROWS):
        numbers, places, tokens, signs = np.array(terms[offset : offset + _LOGIT_ROWS]).T
        distinct, which = np.unique(places, return_inverse=True)
        table = sharing.logits(model, states[distinct.tolist()]).log_softmax(-1)
        np.add.at(totals, numbers, signs * np.array(table[which.tolist(), tokens.tolist()].tolist()))
    return list(totals.tolist())


@contextmanager
def _at_layer(layers: torch.nn.ModuleList, layer: int, see: Callable[[torch.Tensor], torch.Tensor]) -> Iterator[None]:
    """Meanwhile, what `see` returns takes the place of the residual stream."""

    def changed(value: Any) -> Any:
        stream = value[0] if isinstance(value, tuple) and value else value
        if not (isinstance(stream, torch.Tensor) and stream.ndim == 3):
            raise TomflowError("This model's layers do not pass on one vector for each token, so it cannot be patched.")
        return (see(stream), *value[1:]) if isinstance(value, tuple) else see(stream)

    def before(_module: Any, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if given:
            return changed(given), named
        return given, named | {"hidden_states": changed(named.get("hidden_states"))}

    if layer:
        hook = layers[layer - 1].register_forward_hook(lambda _module, _inputs, output: changed(output))
    else:
        hook = layers[0].register_forward_pre_hook(before, with_kwargs=True)
    with hook:
        yield


@contextmanager
def _starting_at(layers: torch.nn.ModuleList, layer: int, stream: torch.Tensor) -> Iterator[None]:
    """Meanwhile, the blocks up to a layer compute nothing, and those above it are given `stream`."""
    with ExitStack() as undo:
        for block in list(layers)[:layer]:
            if own := vars(block).get("forward"):  # accelerate wraps that of a block which it has placed.
                undo.callback(setattr, block, "forward", own)
            else:
                undo.callback(delattr, block, "forward")
            block.forward = lambda *_, **__: stream
        undo.enter_context(_at_layer(layers, 0, lambda _: stream))
        yield


def _texts(patches: Sequence[Patch]) -> list[Text]:
    return list(dict.fromkeys(text for patch in patches for text in (patch.into, patch.donor)))


def _sequences(text: Text) -> list[tuple[int, ...]]:
    return [text.prompt + answer[:-1] for answer in text.answers]


def _by_layer(patches: Sequence[Patch]) -> dict[int, list[Patch]]:
    found = defaultdict(list)
    for patch in dict.fromkeys(patches):
        found[patch.layer].append(patch)
    return found


def _within(budget: int, things: Sequence[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """In order, as many at a time as the budget holds, and at least one."""
    chunk, total = list[T](), 0
    for thing in things:
        if chunk and total + size(thing) > budget:
            yield chunk
            chunk, total = [], 0
        chunk.append(thing)
        total += size(thing)
    if chunk:
        yield chunk
