"""Whether this machine has a GPU, found without loading torch."""

from pathlib import Path

_DEVICE_FILES = (Path("/dev/nvidiactl"), Path("/dev/kfd"), Path("/dev/dxg"))
"""NVIDIA's, AMD's, and that of Windows' Linux."""


def has_gpu() -> bool:
    """Of any maker, whether or not torch can use it."""
    return any(path.exists() for path in _DEVICE_FILES)
