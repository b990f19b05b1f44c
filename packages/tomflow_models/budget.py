"""The token budget of a pass, which halves when memory runs out."""

import gc
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from tomflow_core.errors import TomflowError

logger = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

_LEAST = 16


class Budget:
    def __init__(self, tokens: int) -> None:
        self.tokens = tokens

    def spend(
        self, work: Callable[[list[T], int], Iterator[tuple[int, R]]], inputs: Sequence[T]
    ) -> Iterator[tuple[int, R]]:
        """Yield `work`'s result for each input, by index. After a halving, only the unfinished are tried again."""
        left = dict(enumerate(inputs))
        while left:
            indices = list(left)
            try:
                for number, result in work(list(left.values()), self.tokens):
                    del left[indices[number]]
                    yield indices[number], result
                return
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            self._halve()

    def once(self, work: Callable[[int], R]) -> R:
        """For work with one result, which starts anew after a halving."""
        return dict(self.spend(lambda _, tokens: iter([(0, work(tokens))]), [None]))[0]

    def _halve(self) -> None:
        if self.tokens // 2 < _LEAST:
            raise TomflowError(
                f"Out of memory, even with {self.tokens} tokens in a pass. Use a smaller `dtype`, "
                "`inference.quantization`, more `inference.gpus`, or shorter prompts."
            )
        self.tokens //= 2
        release_memory()
        logger.warning("Out of memory: going on with %d tokens in a pass.", self.tokens)


def is_out_of_memory(error: BaseException) -> bool:
    """torch has a class for a GPU's, and only a message for the CPU's and for cuBLAS's."""
    words = ("DefaultCPUAllocator", "out of memory", "CUBLAS_STATUS_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(word in str(error) for word in words)


def release_memory() -> None:
    """Call it after the `except` block, whose traceback holds the failed pass's tensors."""
    gc.collect()
    torch.cuda.empty_cache()
