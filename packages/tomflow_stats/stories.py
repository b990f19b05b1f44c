"""Which story each item belongs to."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike


def numbered(clusters: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The stories in their order, each item's place among them, and their sizes. None of these may be changed."""
    given = np.asarray(clusters)
    if given.dtype.kind not in "iu":
        return np.unique(given, return_inverse=True, return_counts=True)
    return _numbered(given.tobytes(), given.dtype.str)


@lru_cache(maxsize=256)
def _numbered(codes: bytes, kind: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every checkpoint has the same stories, and sorting them would be half the work of an estimate."""
    return np.unique(np.frombuffer(codes, kind), return_inverse=True, return_counts=True)
