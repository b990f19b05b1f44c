"""Pushes along a label's direction and along random ones, and the choice among them."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, get_args

import numpy as np

from tomflow_probe.settings import Start

_MOST_LAYERS = 10
_FIRST_TURN = 0.2
"""Of a tuning step, as a share of the direction's length. It falls to nothing by the last step."""


class Way(NamedTuple):
    """How a direction is added."""

    draw: int
    """0 is the label's direction, and the others are random."""
    layer: int
    tokens: int
    start: Start
    strength: float
    """In distances between the two classes' means. Only a random direction's may be negative."""
    tuned: bool = False

    def steps(self) -> tuple["Way", "Way", "Way"]:
        """Towards the first class, the start alone, and towards the second."""
        return self._replace(strength=-self.strength), self._replace(draw=0, strength=0.0), self


class Outcomes(NamedTuple):
    """Of the items that were answered right without a push, as (ways, items)."""

    changed: np.ndarray
    """Pushed towards the other value, it got the answer that goes with that."""
    kept: np.ndarray
    """It kept its own at the start, and when pushed as far the opposite way.

    A mean state that lacks the label leaves the model undecided, and almost any direction then decides for it.
    """

    @property
    def flipped(self) -> np.ndarray:
        return np.asarray(self.changed & self.kept)


def spread_layers(count: int) -> list[int]:
    return sorted({round(layer) for layer in np.linspace(1, count, min(count, _MOST_LAYERS))})


class Directions:
    """`means` are the two classes' mean states, as (2, layers, last tokens, width)."""

    def __init__(self, means: np.ndarray, draws: int, seed: int) -> None:
        self._means, self._difference, self._draws, self._seed = means, means[1] - means[0], draws, seed
        self._tuned: dict[tuple[int, int], np.ndarray] = {}

    def tune(self, way: Way, steps: int, slope: Callable[[np.ndarray], np.ndarray]) -> Way:
        """Turn the label's direction up the `slope`, at the same length.

        A difference of means also holds all that merely goes with the label, and the model may read little of it.
        """
        vectors = self._difference[way.layer - 1, -way.tokens :]
        length = np.linalg.norm(vectors)
        for step in range(steps if length else 0):
            if np.isfinite(size := np.linalg.norm(uphill := slope(vectors))) and size:
                vectors = vectors + uphill * (_FIRST_TURN * (1 - step / steps) * length / size)
                vectors = vectors * (length / np.linalg.norm(vectors))
        self._tuned[way.layer, way.tokens] = vectors
        return way._replace(tuned=True)

    def cosine(self, way: Way) -> float | None:
        """Of a tuned direction with the difference of means."""
        start = self._difference[way.layer - 1, -way.tokens :]
        return (
            float((self._tuned[way.layer, way.tokens] * start).sum() / (start**2).sum())
            if way.tuned and start.any()
            else None
        )

    def ways(
        self, layers: Sequence[int], tokens: Sequence[int], starts: Sequence[Start], strengths: Sequence[float]
    ) -> list[Way]:
        """The gentlest first, which then wins a tie."""
        ordered = sorted(starts, key=get_args(Start).index)
        grid = product(range(self._draws + 1), ordered, sorted(tokens), sorted(strengths), sorted(layers))
        return [Way(draw, layer, count, start, strength) for draw, start, count, strength, layer in grid]

    def push(self, way: Way, side: int) -> tuple[int, np.ndarray, bool]:
        """For the items of one class: the layer, the vectors, and whether they replace the states."""
        replaces = way.start == "mean"
        start = self._means[side, way.layer - 1, -way.tokens :] if replaces else 0
        return way.layer, (start + self._vectors(way)).astype(np.float32), replaces

    def _vectors(self, way: Way) -> np.ndarray:
        """Towards the second class. At each token, a random direction is as long as the label's."""
        vectors = self._tuned[way.layer, way.tokens] if way.tuned else self._difference[way.layer - 1, -way.tokens :]
        if way.draw:
            drawn = np.random.default_rng([self._seed, way.draw, way.layer]).normal(size=vectors.shape)[::-1]
            vectors = drawn * (np.linalg.norm(vectors, axis=1) / np.linalg.norm(drawn, axis=1))[:, None]
        return np.asarray(way.strength * vectors)


def outcomes(picks: np.ndarray, sides: np.ndarray, golds: np.ndarray, goals: np.ndarray) -> Outcomes:
    """`picks` are the options chosen at each way's `steps`, as (ways, 3, items)."""
    items = np.arange(len(sides))
    towards, start, away = (picks[:, step, items] for step in (2 - 2 * sides, 1, 2 * sides))
    return Outcomes(towards == goals, (start == golds) & (away == golds))


def search(
    ways: Sequence[Way], picks: np.ndarray, sides: np.ndarray, golds: np.ndarray, goals: np.ndarray
) -> dict[Way, float]:
    """The share of answers that each way flips, with both classes weighing the same.

    The label's direction gets its sign from the label. So that a random one is no worse off, it may take either.
    """
    found = {}
    for sign in (1, -1):
        flipped = outcomes(picks[:, ::sign], sides, golds, goals).flipped
        shares = sum(flipped[:, sides == side].sum(axis=1) / max((sides == side).sum(), 1) for side in (0, 1)) / 2
        for way, share in zip(ways, np.asarray(shares).tolist(), strict=True):
            if way.draw or sign > 0:
                found[way._replace(strength=sign * way.strength)] = share
    return found


def best(shares: dict[Way, float]) -> list[Way]:
    """For each direction."""
    draws = sorted({way.draw for way in shares})
    return [max((way for way in shares if way.draw == draw), key=shares.__getitem__) for draw in draws]
