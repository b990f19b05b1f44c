"""The choice of one layer from a probe's accuracy at all of them."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

_SHARE_OF_RISE = 0.9


def chosen_layer(accuracies: Sequence[float]) -> int:
    """ToMStories' rule: the earliest layer, up to the peak, that begins two at 90% of the rise. Else the peak.

    Layer 0, the embedding, takes no part: the last token is the same in every prompt, so it would inflate the rise.
    """
    measured = np.asarray(accuracies[1:], dtype=float).round(12)
    curve = _smoothed(measured)
    # Smoothing spreads a lone spike over its neighbours. So a layer must also be high as it was measured.
    near = max(int(curve.argmax()) - 1, 0)
    peak = near + int(measured[near : curve.argmax() + 2].argmax())
    lowest = curve[: peak + 1].min()
    level = round(lowest + _SHARE_OF_RISE * (curve.max() - lowest), 12)
    starts = range(min(max(peak, int(curve.argmax())) + 1, len(curve) - 1))
    return 1 + next((n for n in starts if min(measured[n], curve[n], curve[n + 1]) >= level), peak)


def layer_of(outcomes: pl.DataFrame, column: str = "correct") -> int:
    return chosen_layer(outcomes.group_by("layer").agg(pl.col(column).mean()).sort("layer")[column].to_list())


def best_of(outcomes: pl.DataFrame, column: str) -> int:
    """Where the rows' `layer` numbers alternatives that have no order."""
    means = outcomes.group_by("layer").agg(pl.col(column).mean().round(12))
    return int(means.sort(column, "layer")["layer"][-1])


def nested(
    outcomes: pl.DataFrame, prefix: str = "", choose: Callable[[pl.DataFrame, str], int] = layer_of
) -> pl.DataFrame:
    """Each item's `score` at the layer that is chosen without its fold.

    The other folds' own outcomes will not do for that: their probes were trained on this fold, so noise would win.
    """
    folds = outcomes.partition_by("fold")
    own = pl.concat(rows.filter(layer=choose(rows, f"{prefix}inner")) for rows in folds)
    return own.group_by("cluster", "item_id", maintain_order=True).agg(score=pl.col(f"{prefix}correct").mean())


def _smoothed(curve: np.ndarray) -> np.ndarray:
    return np.array([curve[max(place - 1, 0) : place + 2].mean() for place in range(len(curve))]).round(12)
