"""A small Llama, trained from random weights on one lesson after another. It learns only the answers."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import torch
from tokenizers import Tokenizer
from transformers import LlamaConfig, LlamaForCausalLM

from tomflow_core.errors import TomflowError
from tomflow_core.protocols import Progress
from tomflow_core.records import Example
from tomflow_models.allocator import keep_freed_memory
from tomflow_models.encoding import Span
from tomflow_models.sharing import trainable_states
from tomflow_models.tree_attention import tree_attention
from tomflow_train.muon import Muon
from tomflow_train.settings import ScratchSettings
from tomflow_train.word_tokenizer import BEGIN, END, save_tokenizer

_SPREAD = 0.08
"""Of the first weights. The usual 0.02 is for layers that are many times as wide."""
_WARMUP_STEPS, _COOLING_SHARE = 20, 0.3
_CURVES = {"step": pl.Int64, "lesson": pl.Int64, "loss": pl.Float64}


class Lesson(NamedTuple):
    examples: Sequence[Example]
    steps: int


class Taught(NamedTuple):
    curves: pl.DataFrame
    parameters: int


def teach(
    folder: Path, settings: ScratchSettings, tokenizer: Tokenizer, lessons: Sequence[Lesson], progress: Progress
) -> Taught:
    """Write the model and its tokenizer to `folder`."""
    keep_freed_memory()
    torch.manual_seed(settings.seed)
    special = {"bos_token_id": BEGIN, "eos_token_id": END, "vocab_size": tokenizer.get_vocab_size()}
    config = settings.config | special | {"initializer_range": _SPREAD}
    model: Any = LlamaForCausalLM(LlamaConfig.from_dict(config))
    total, losses = sum(lesson.steps for lesson in lessons), list[tuple[int, int, float]]()
    optimisers, encode, rng = _optimisers(model, settings), encoder(tokenizer), random.Random(settings.seed)
    for number, lesson in enumerate(lessons, start=1):
        stories = _endlessly(lesson.examples, rng)
        for _ in range(lesson.steps):
            loss = _loss(model, list(map(encode, chain.from_iterable(islice(stories, settings.batch_size)))))
            if not loss.isfinite():
                raise TomflowError(f"The loss overflowed at step {len(losses) + 1}. Lower `scratch.learning_rate`.")
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            _step(optimisers, settings.learning_rate * _share_of_rate(len(losses), total))
            losses.append((len(losses) + 1, number, loss.item()))
            progress(len(losses), total, "steps")
    model.save_pretrained(folder)
    save_tokenizer(tokenizer, folder)
    return Taught(pl.DataFrame(losses, schema=_CURVES, orient="row"), model.num_parameters())


def encoder(tokenizer: Tokenizer) -> Callable[[Example], Span]:
    """As `Encoder.training_spans`, but it reads a story once for all its questions: no token spans a line's start."""

    @cache
    def ids(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False).ids)

    def encode(example: Example) -> Span:
        story, line_break, question = example.prompt.rpartition("\nQuestion:")
        prompt = [BEGIN, *ids(story), *ids(line_break + question)]
        return Span([*prompt, *ids(example.chosen), END], len(prompt))

    return encode


def _endlessly(examples: Sequence[Example], rng: random.Random) -> Iterator[list[Example]]:
    stories = defaultdict(list)
    for example in examples:
        stories[example.cluster].append(example)
    while True:
        yield from rng.sample(list(stories.values()), len(stories))


def _loss(model: Any, spans: Sequence[Span]) -> torch.Tensor:
    sequences, starts = [span.ids[:-1] for span in spans], [span.start - 1 for span in spans]
    with tree_attention(model):
        states = trainable_states(model.base_model, model.device, sequences, starts)
    answers = torch.tensor([token for span in spans for token in span.ids[span.start :]])
    return torch.nn.functional.cross_entropy(model.lm_head(torch.cat(states)), answers)


def _optimisers(model: Any, settings: ScratchSettings) -> list[torch.optim.Optimizer]:
    """Muon is for the layers' matrices alone."""
    matrices = {weights: None for weights in model.base_model.layers.parameters() if weights.dim() == 2}
    rest = [weights for weights in model.parameters() if weights not in matrices]
    adam = torch.optim.AdamW(rest, settings.learning_rate, betas=(0.9, 0.98), weight_decay=0.0)
    return [Muon(matrices, settings.learning_rate), adam]


def _step(optimisers: Sequence[torch.optim.Optimizer], rate: float) -> None:
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = rate
        optimiser.step()
        optimiser.zero_grad()


def _share_of_rate(done: int, total: int) -> float:
    return min((done + 1) / _WARMUP_STEPS, 1.0, (total - done) / (_COOLING_SHARE * total))
