"""Hidden states on disk: a NumPy file of shape (layers + 1, items, width), written as they are computed."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from tomflow_core.errors import TomflowError
from tomflow_core.protocols import Progress


def write_states(path: Path, states: Iterable[tuple[int, np.ndarray]], count: int, progress: Progress) -> None:
    """Not through a memory map, whose written pages would count towards the job's memory."""
    with path.open("wb") as file:
        for done, (index, layers) in enumerate(states, start=1):
            require_finite(layers)
            if done == 1:
                header = {"descr": "<f4", "fortran_order": False, "shape": (len(layers), count, layers.shape[1])}
                np.lib.format.write_array_header_1_0(file, header)
                start = file.tell()
            for layer, state in enumerate(layers.astype("<f4")):
                file.seek(start + (layer * count + index) * state.nbytes)
                file.write(state.tobytes())
            progress(done, count)


def require_finite(states: np.ndarray) -> None:
    if not np.isfinite(states).all():
        raise TomflowError("The model's hidden states overflow. Use `dtype: bfloat16` or `float32`.")


def read_states(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))


def each_layer(path: Path, rows: Sequence[int]) -> Iterator[np.ndarray]:
    """The states of some items. Only one layer is in memory at a time."""
    return (read_states(path)[layer][list(rows)] for layer in range(len(read_states(path))))
