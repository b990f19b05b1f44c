"""How hard a model can be steered before its writing falls apart."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

PROMPTS = (
    "Describe a market on a busy morning.",
    "Write the opening of a story about a lighthouse.",
    "Explain how to plant a tree.",
    "Write a short letter to a new neighbour.",
    "Describe a journey by train.",
    "Write a paragraph about the first snow of the year.",
    "Tell how two people repaired an old bicycle.",
    "Describe the inside of a village bakery.",
    "Write a diary entry about an ordinary Tuesday.",
    "Explain to a child why the moon changes shape.",
    "Write a scene in which someone looks for a lost key.",
    "Describe a walk along a river.",
)
_LOSS = 1.0

Basis = Literal["search", "stated", "all_coherent", "none_coherent", "blind_judge"]


@dataclass(frozen=True)
class Strength:
    coefficient: float
    basis: Basis
    largest_plus: float | None = None
    largest_minus: float | None = None


def search(means: Mapping[float, float | None], scrambled: float | None, fallback: float | None) -> Strength:
    """From the mean coherence at each signed coefficient, and of the unsteered texts with their words shuffled.

    Each direction ends at its first failure: a judge may like a loop that lies beyond it.
    """
    sizes, baseline = sorted(size for size in means if size > 0), means[0]
    if baseline is None or scrambled is None or scrambled >= baseline - _LOSS:
        return Strength(fallback or sizes[0], "blind_judge")
    passed = {size for size, mean in means.items() if mean is not None and mean >= baseline - _LOSS}
    plus, minus = (
        max(map(abs, takewhile(passed.__contains__, (sign * size for size in sizes))), default=0.0) for sign in (1, -1)
    )
    if not (shared := min(plus, minus)):
        return Strength(sizes[0], "none_coherent", plus, minus)
    return Strength(shared, "all_coherent" if shared == sizes[-1] else "search", plus, minus)


def scramble(text: str) -> str:
    words = text.split()
    return " ".join(random.Random(0).sample(words, len(words)))
