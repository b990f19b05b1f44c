"""Directions in the residual stream, from explicit vignettes towards implicit ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np

from tomflow_core.errors import TomflowError
from tomflow_probe.states import require_finite

_PAIRS_FOR_NORM = 100


@dataclass(frozen=True)
class Pair:
    """One story's prompts, each as the implicit and the explicit variant."""

    kind: str
    plain: tuple[str, str]
    masked: tuple[str, str]


@dataclass(frozen=True)
class Shifts:
    """For each type of question, the implicit centroid minus the explicit one: (types, layers, width), from layer 1."""

    plain: np.ndarray
    masked: np.ndarray
    norms: np.ndarray
    """Each layer's median norm. A prompt's first token is left out: as the sink of attention, its norm is huge."""

    def save(self, path: Path) -> None:
        path.mkdir()
        for name, values in vars(self).items():
            np.save(path / f"{name}.npy", values)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**{file.stem: np.load(file) for file in path.glob("*.npy")})


def measure_shifts(pairs: Iterable[Pair], residuals: Callable[[str], tuple[np.ndarray, np.ndarray]]) -> Shifts:
    """`residuals` gives the last token's state and every token's norm, at each layer."""
    sums, counts, norms = dict[str, np.ndarray](), Counter[str](), []
    for pair in pairs:
        read = cache(residuals)  # Masking seldom changes an implicit vignette.
        shifts = [read(one)[0].astype(float) - read(other)[0] for one, other in (pair.plain, pair.masked)]
        sums[pair.kind] = sums.get(pair.kind, 0) + np.stack(shifts)
        require_finite(sums[pair.kind])
        if counts.total() < _PAIRS_FOR_NORM:
            norms += [read(prompt)[1][:, 1:] for prompt in pair.plain]
        counts[pair.kind] += 1
    plain, masked = np.stack([sums[kind] / counts[kind] for kind in sorted(sums)], axis=1).astype(np.float32)
    return Shifts(plain, masked, np.median(np.concatenate(norms, axis=1), axis=1))


def unit_directions(shifts: Shifts, layer: int, seed: int) -> dict[str, np.ndarray]:
    """Each type of question weighs the same."""
    if not 1 <= layer <= len(shifts.norms):
        raise TomflowError(f"The model has the layers 1 to {len(shifts.norms)}, and cannot be steered at {layer}.")
    vectors = {name: each.mean(axis=0) for name, each in _by_type(shifts, layer).items()}
    if flat := [name for name, vector in vectors.items() if not vector.any()]:
        raise TomflowError(f"The {flat[0]} direction has no length: the two variants give the same states.")
    vectors["random"] = np.random.default_rng(seed).normal(size=shifts.plain.shape[2])
    return {name: vector / np.linalg.norm(vector) for name, vector in vectors.items()}


def consistency(shifts: Shifts, layer: int, units: Mapping[str, np.ndarray]) -> list[dict[str, object]]:
    """For each direction, how far the types of question agree on it."""
    rows, by_type = [], _by_type(shifts, layer)
    for name, unit in units.items():
        row: dict[str, object] = {"direction": name, "cosine_with_contrast": float(unit @ units["contrast"])}
        if name in by_type and len(each := by_type[name]) > 1 and (lengths := np.linalg.norm(each, axis=1)).all():
            cosines = [float(one @ other) for one, other in combinations(each / lengths[:, None], 2)]
            row |= {"mean_cosine": float(np.mean(cosines)), "least_cosine": min(cosines)}
            row["length_spread"] = float(lengths.std(ddof=1) / lengths.mean())
        rows.append(row)
    return rows


def _by_type(shifts: Shifts, layer: int) -> dict[str, np.ndarray]:
    return {"contrast": shifts.plain[:, layer - 1].astype(float), "masked": shifts.masked[:, layer - 1].astype(float)}
