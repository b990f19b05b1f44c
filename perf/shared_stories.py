"""The shared-story path against the plain one, in scoring and in training, on a Llama with random weights.

It needs only torch, transformers and peft, and no network: run `python -m perf.shared_stories` in a checkout.
"""

import argparse
import ctypes
import random
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, get_peft_model
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, LlamaConfig

from perf.findings import DisagreementError, Finding, speedup, table
from perf.sides import Answer, Bench, in_turn
from tomflow_core.errors import TomflowError
from tomflow_models import exactness, sharing, tree_attention, unshared
from tomflow_models.budget import is_out_of_memory, release_memory

_SIZES = "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads".split()
SHAPES = {
    "llama-3-8b": (128_256, 4096, 14_336, 32, 32, 8),
    "small": (1024, 128, 448, 2, 4, 1),
    "tiny": (128, 32, 64, 2, 4, 1),
}
_ROOM_FOR_8B = 38e9
"""Bytes of a GPU. The weights take 16 GB, and a step of training about as much again."""
KERNELS = {
    "default": None,
    "efficient": SDPBackend.EFFICIENT_ATTENTION,
    "cudnn": SDPBackend.CUDNN_ATTENTION,
    "flash": SDPBackend.FLASH_ATTENTION,
    "math": SDPBackend.MATH,
}
_QUESTIONS = 8
"""To each story, which is also a batch of SFT."""
_BATCH_TOKENS = 2048
_TOLERANCE = {"float32": 1e-4, "bfloat16": 0.2}
"""On the gap between the gradients, as a share of their norm. That of 16 bits has not been tried on a GPU."""


class Option(NamedTuple):
    """As `encoding.Span`, whose module needs pydantic."""

    ids: list[int]
    start: int


@dataclass(frozen=True)
class Variant:
    """How the shared path runs. The plain one always runs as it does in a study."""

    kernel: str = "default"
    rows: int | None = None
    block_cost: int | None = None
    batch_tokens: int = _BATCH_TOKENS

    def costs(self, device: torch.device) -> tree_attention.Costs:
        usual = tree_attention.costs_on(device)
        return replace(usual, rows=self.rows or usual.rows, block=self.block_cost or usual.block)

    def name(self, device: torch.device) -> str:
        costs = self.costs(device)
        return f"{self.kernel} kernel, {costs.rows} rows, block cost {costs.block}, passes of {self.batch_tokens}"

    @contextmanager
    def applied(self, device: torch.device) -> Iterator[None]:
        usual, kernel = dict(tree_attention.COSTS), KERNELS[self.kernel]
        tree_attention.COSTS[device.type] = self.costs(device)
        try:
            with nullcontext() if kernel is None else sdpa_kernel(kernel):
                yield
        finally:
            tree_attention.COSTS.update(usual)


@dataclass(frozen=True)
class Work:
    shape: str
    dtype: str = "bfloat16"
    stories: int = 4
    story_tokens: int = 600
    rounds: int = 3
    seed: int = 0


def part(bench: Bench) -> Iterator[Finding]:
    try:
        for finding, agreed in compare(Work(usual_shape(), rounds=bench.rounds, seed=bench.seed), [Variant()]):
            if not agreed:
                raise DisagreementError(f"The two paths differ. {finding.work}: {finding.note}.")
            yield finding
    finally:
        release_memory()


def usual_shape() -> str:
    fits = torch.cuda.is_available() and torch.cuda.get_device_properties(0).total_memory >= _ROOM_FOR_8B
    return "llama-3-8b" if fits else "small"


def compare(work: Work, variants: Sequence[Variant]) -> Iterator[tuple[Finding, bool]]:
    """Each finding, and whether its two paths agreed. Every round has new lengths, as every batch of a study has."""
    adapted = _model(work)
    model = adapted.get_base_model()
    warm_up, *samples = (_stories(work, number) for number in range(work.rounds + 1))
    size = _plain_pass_size(model, warm_up)
    for variant in variants:
        label = f"{work.shape} in {work.dtype}, {variant.name(model.device)}"
        print(f" {label}", file=sys.stderr)
        try:
            with adapted.disable_adapter():
                scored = _scoring(model, variant, label, warm_up, samples)
            yield scored
            yield _training(model, variant, label, warm_up, samples, size, _TOLERANCE[work.dtype])
        except RuntimeError as error:
            unfit = re.search("No available kernel|No viable backend", str(error))
            if not (unfit or is_out_of_memory(error)):
                raise
            reason = "torch cannot use that kernel here" if unfit else "it ran out of memory"
            if len(variants) == 1:
                raise TomflowError(f"{label}: {reason}.") from None
            print(f"  No result: {reason}.", file=sys.stderr)


Stories = list[list[Option]]


def _scoring(
    model: Any, variant: Variant, label: str, warm_up: Stories, samples: list[Stories]
) -> tuple[Finding, bool]:
    def score(path: Any, budget: int, stories: Stories) -> Answer:
        options = [option for story in stories for option in story]
        return {"totals": torch.tensor([total for _, total in sorted(path.score(model, options, budget))])}

    with torch.no_grad():
        shared = _measured(model.device, partial(score, sharing, variant.batch_tokens), variant)
        plain = _measured(model.device, partial(score, unshared, _BATCH_TOKENS), Variant())
        shared(warm_up), plain(warm_up)
        rounds = in_turn(samples, shared, plain)
    checked = exactness.sample([option.ids for story in samples[0] for option in story])
    with variant.applied(model.device):
        gap = exactness.disagreement(model, checked, variant.batch_tokens)
        allowed = exactness.Guard(model).allows(checked, variant.batch_tokens)
    widest = torch.cat([ours["totals"] - theirs["totals"] for ours, theirs in rounds]).abs().max()
    note = f"a job's check finds {gap:.1e}, an option's total is within {widest:.1e}; {_peaks(rounds)}"
    return speedup(f"Scoring, {label}", "the plain path", rounds, 1, note), allowed and bool(widest.isfinite())


def _training(
    model: Any, variant: Variant, label: str, warm_up: Stories, samples: list[Stories], size: int, tolerance: float
) -> tuple[Finding, bool]:
    shared = _measured(model.device, partial(_step, model, _shared_states, _QUESTIONS), variant)
    plain = _measured(model.device, partial(_step, model, _plain_states, size), Variant())
    shared(warm_up), plain(warm_up)
    rounds = in_turn(samples, shared, plain)
    loss = max(abs(ours["loss"] - theirs["loss"]) for ours, theirs in rounds)
    gaps = torch.stack([(a["gradient"] - b["gradient"]).norm() / b["gradient"].norm() for a, b in rounds])
    note = f"loss within {loss:.1e}, gradient within {gaps.max():.1e} of its norm; {_peaks(rounds)}"
    return speedup(f"SFT, {label}", f"the plain path, batch {size}", rounds, 1, note), bool(gaps.max() <= tolerance)


def _step(model: Any, states: Callable[[Any, list[Option]], torch.Tensor], size: int, stories: Stories) -> Answer:
    """The mean loss of the first option of every question, and its gradient."""
    batches = [story[::2] for story in stories]
    count, total = sum(len(row.ids) - row.start for rows in batches for row in rows), 0.0
    model.zero_grad()
    for rows in (batch[first : first + size] for batch in batches for first in range(0, len(batch), size)):
        targets = torch.tensor([token for row in rows for token in row.ids[row.start :]], device=model.device)
        with torch.autocast(model.device.type, torch.bfloat16, enabled=model.dtype == torch.bfloat16):
            loss = cross_entropy(sharing.logits(model, states(model, rows)), targets, reduction="sum") / count
        loss.backward()  # type: ignore[no-untyped-call]
        total += loss.item()
    gradient = torch.cat([weights.grad.flatten() for weights in model.parameters() if weights.requires_grad])
    return {"loss": total, "gradient": gradient.cpu()}


def _shared_states(model: Any, rows: list[Option]) -> torch.Tensor:
    sequences, starts = [row.ids[:-1] for row in rows], [row.start - 1 for row in rows]
    with tree_attention.tree_attention(model):
        return torch.cat(sharing.trainable_states(model.base_model, model.device, sequences, starts))


def _plain_states(model: Any, rows: list[Option]) -> torch.Tensor:
    """No real token sees padding on its right, so there is no mask, and the fastest kernel can be used."""
    ids = pad_sequence([torch.tensor(row.ids[:-1], device=model.device) for row in rows], batch_first=True)
    hidden = model.base_model(ids, use_cache=False).last_hidden_state
    return torch.cat([states[row.start - 1 : len(row.ids) - 1] for states, row in zip(hidden, rows, strict=True)])


def _plain_pass_size(model: Any, stories: Stories) -> int:
    """The largest that fits. The stories that warm up are the longest."""
    for size in (8, 4, 2, 1):
        try:
            _step(model, _plain_states, size, stories[:1])
            return size
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        release_memory()
    raise TomflowError("Not even one example fits in memory. Lower --story-tokens, or use a smaller --shape.")


def _measured(device: torch.device, run: Callable[[Stories], Answer], variant: Variant) -> Callable[[Stories], Answer]:
    """Each `run` ends by copying its result to the CPU, which waits for the GPU."""

    def measured(stories: Stories) -> Answer:
        with variant.applied(device):
            _reset_peak(device)
            start = time.perf_counter()
            answer = run(stories)
            return answer | {"seconds": time.perf_counter() - start, "peak": _peak(device)}

    return measured


def _reset_peak(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    else:
        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).malloc_trim(0)  # glibc would keep what the other path has freed.
            Path("/proc/self/clear_refs").write_text("5")


def _peak(device: torch.device) -> float:
    """On a GPU, of torch's tensors with the weights. On a CPU, of the whole process, and known only on Linux."""
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated()
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text() if status.exists() else "")
    return 1024 * int(found[1]) if found else torch.nan


def _peaks(rounds: list[list[Answer]]) -> str:
    ours, theirs = (max(answer["peak"] for answer in side) / 1e9 for side in zip(*rounds, strict=True))
    return f"peak memory {ours:.2f} GB against {theirs:.2f}"


def config(shape: str) -> Any:
    sizes: dict[str, Any] = dict(zip(_SIZES, SHAPES[shape], strict=True))
    return LlamaConfig(**sizes, max_position_embeddings=8192, rope_parameters={"rope_theta": 5e5})


def _model(work: Work) -> Any:
    """Made on its device and in its dtype, so the host needs no room for it."""
    torch.manual_seed(work.seed)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        base = AutoModelForCausalLM.from_config(config(work.shape), dtype=getattr(torch, work.dtype))
    adapted = get_peft_model(base.eval(), LoraConfig(r=16, lora_alpha=16, target_modules="all-linear"))
    for name, weights in adapted.named_parameters():
        if ".lora_B." in name:  # At zero, the other half of the adapter would have no gradient.
            torch.nn.init.normal_(weights, std=0.002)
    return adapted


def _stories(work: Work, number: int) -> Stories:
    """Each has its questions, with two options each."""
    chance = random.Random(f"{work.seed}/{number}")

    def tokens(least: int, most: int) -> list[int]:
        return chance.choices(range(SHAPES[work.shape][0]), k=chance.randint(least, most))

    def story(ids: list[int]) -> list[Option]:
        prompts = [ids + tokens(12, 28) for _ in range(_QUESTIONS)]
        return [Option(prompt + tokens(2, 12), len(prompt)) for prompt in prompts for _ in range(2)]

    longest = work.story_tokens
    return [story(tokens(longest * 3 // 4 if number else longest, longest)) for _ in range(work.stories)]


def main(arguments: Sequence[str] | None = None) -> int:
    def count(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("must be at least 1")
        return int(text)

    parser = argparse.ArgumentParser(description=__doc__, epilog="Exits with 1 if the paths disagree, or none ran.")
    add = parser.add_argument
    add("--shape", choices=SHAPES, default=usual_shape(), help="llama-3-8b on a GPU of 40 GB or more, else small.")
    add("--dtype", choices=_TOLERANCE, default=Work.dtype)
    add("--stories", type=count, default=Work.stories, help=f"In a round. Each has {_QUESTIONS} questions.")
    add("--story-tokens", type=count, default=Work.story_tokens, help="Of the longest story.")
    add("--rounds", type=count, default=Work.rounds)
    add("--seed", type=int, default=Work.seed)
    add = parser.add_argument_group("the shared path", "Every combination is run.").add_argument
    add("--kernels", nargs="+", choices=KERNELS, default=["default"])
    add("--rows", nargs="+", type=count, default=[None], help="The most tokens in a block of attention.")
    add("--block-costs", nargs="+", type=count, default=[None], help="The higher, the fewer and larger the blocks.")
    add("--batch-tokens", nargs="+", type=count, default=[_BATCH_TOKENS], help="In a pass of scoring.")
    given = vars(parser.parse_args(arguments))
    tried = product(*map(given.pop, ("kernels", "rows", "block_costs", "batch_tokens")))
    try:
        results = list(compare(Work(**given), [Variant(*each) for each in tried]))
    except TomflowError as error:
        print(error, file=sys.stderr)
        return 1
    print(f"{torch.cuda.get_device_name() if torch.cuda.is_available() else 'CPU'}, torch {torch.__version__}\n")
    print(table([each if agreed else replace(each, note=f"THE PATHS DIFFER: {each.note}") for each, agreed in results]))
    return int(not results or not all(agreed for _, agreed in results))


if __name__ == "__main__":
    sys.exit(main())
