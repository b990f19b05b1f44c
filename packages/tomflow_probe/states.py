"""Hidden states on disk: a NumPy file of shape (layers + 1, items, width), written as they are computed."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tomflow_core.errors import TomflowError
from tomflow_core.protocols import Progress


def write_states(path: Path, states: Iterable[tuple[int, np.ndarray]], count: int, progress: Progress) -> None:
    stored = None
    for done, (index, layers) in enumerate(states, start=1):
        if not np.isfinite(layers).all():
            raise TomflowError("The model's hidden states overflow. Use `dtype: bfloat16` or `float32`.")
        if stored is None:
            shape = (layers.shape[0], count, layers.shape[1])
            stored = np.lib.format.open_memmap(path, mode="w+", dtype=np.float32, shape=shape)
        stored[:, index] = layers
        progress(done, count)
    if stored is not None:
        stored.flush()


def read_states(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))
