"""What the words of a prompt give, whatever their order."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

LEAST_SHARE = 0.05


def token_counts(prompts: Sequence[Sequence[int]]) -> np.ndarray:
    """How often each prompt has each common token. Standardised, the many rare ones would drown those."""
    holders = Counter(token for prompt in prompts for token in set(prompt))
    common = sorted(token for token, count in holders.items() if count >= LEAST_SHARE * len(prompts))
    counts = [Counter(prompt) for prompt in prompts]
    # The length too, so that there is a column where no token is common.
    return np.array([[own.total(), *(own[token] for token in common)] for own in counts], dtype=float)
