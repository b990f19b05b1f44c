"""Whether a noisy curve ended higher than it began."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

Direction = Literal["rose", "fell", "unclear"]

_PARTS = 4
_FEWEST = 3
"""Steps in a part, for an interval."""


@dataclass(frozen=True)
class Trend:
    first: float
    last: float
    ci_low: float | None = None
    ci_high: float | None = None
    """Of the change."""

    @property
    def change(self) -> float:
        return self.last - self.first

    @property
    def verdict(self) -> Direction:
        return "rose" if (self.ci_low or 0) > 0 else "fell" if (self.ci_high or 0) < 0 else "unclear"


def trend(curve: ArrayLike, confidence: float) -> Trend:
    """The means of the first and the last quarter of the steps, with Welch's (1947) interval of their difference.

    Steps count as independent, as they are for a model that does not change and is given shuffled problems.
    """
    values = np.asarray(curve, dtype=float)
    size = max(len(values) // _PARTS, 1)
    first, last = values[:size], values[-size:]
    means = float(first.mean()), float(last.mean())
    if size < _FEWEST:
        return Trend(*means)
    # Two level stretches show no noise, which does not prove that there is none.
    parts = (first, last) if np.ptp(first) or np.ptp(last) else (values, values)
    variances = np.array([part.var(ddof=1) / size for part in parts])
    df = (size - 1) * variances.sum() ** 2 / np.sum(variances**2) if variances.any() else size - 1
    half = -float(stdtrit(df, (1 - confidence) / 2) * np.sqrt(variances.sum()))
    return Trend(*means, means[1] - means[0] - half, means[1] - means[0] + half)
