"""How far a test would rank the same checkpoints alike on other stories."""

import numpy as np
from scipy.special import fdtri

from tomflow_stats.terms import mean_term

_FEWEST_CHECKPOINTS = 3


def reliability(
    scores: np.ndarray, clusters: np.ndarray, confidence: float
) -> tuple[float, float, float] | tuple[None, None, None]:
    """Cronbach's alpha for a (checkpoints, items) table, with stories as the parts, and Feldt's (1965) interval.

    It is cut off at zero, and undefined if the checkpoints do not differ.
    """
    count, stories = len(scores), len(np.unique(clusters))
    if count < _FEWEST_CHECKPOINTS or stories < 2:
        return None, None, None
    term = mean_term(scores, clusters, list(map(str, range(count))))
    if (between := float(term.means.var(ddof=1))) < 1e-12:
        return None, None, None
    noise = float(np.sum((term.errors - term.errors.mean(axis=0)) ** 2)) * stories / (stories - 1) / (count - 1)
    high, low = (float(fdtri(count - 1, (count - 1) * (stories - 1), (1 + s * confidence) / 2)) for s in (1, -1))
    value, lower, upper = (max(0.0, 1 - ratio * noise / between) for ratio in (1, high, low))
    return value, lower, upper
