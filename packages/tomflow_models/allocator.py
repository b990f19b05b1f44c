"""How the memory of a model on a CPU is reused."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
"""Their numbers in glibc's malloc.h."""


def keep_freed_memory() -> None:
    """By default glibc gives each layer's tensors back to the system, and the next layer waits for fresh pages.

    This keeps up to 256 MB for reuse. Tensors over 32 MB, the most that glibc allows here, are still given back.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 256 << 20)
