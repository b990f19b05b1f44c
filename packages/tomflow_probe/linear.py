"""A linear probe on each layer, beside the same probe on shuffled labels."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from joblib import Parallel, delayed, parallel_config
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tomflow_probe.folds import assign_folds, deal
from tomflow_probe.settings import ProbeSettings

WORDS_TIED = 1e-3
"""Log-odds. Items with the same words and different labels give exact ties, which the solver leaves to rounding."""


def probe(
    states: Iterable[np.ndarray],
    labels: Sequence[str],
    clusters: Sequence[str],
    settings: ProbeSettings,
    *,
    control: bool = True,
    tied: float = 0.0,
    cpus: int = 1,
    known: Mapping[int, pl.DataFrame] | None = None,
    keep: Callable[[int, pl.DataFrame], None] = lambda layer, table: None,
) -> pl.DataFrame:
    """For each layer and item, whether a probe that never saw the item's story gets its label right.

    The control is the same procedure on labels that are shuffled among the items: what the probe scores by chance.
    `inner` is the layer's accuracy between two halves of the other folds, by which a fold can choose its layer.
    Labels whose log-odds are within `tied` count as equally likely, and the first is predicted.
    `keep` is given each layer's rows as they are ready, and the layers that are `known` are not fitted again.
    """
    folds = np.array(assign_folds(labels, clusters, settings))
    truth = np.array(labels)
    shuffled = truth.copy()
    random = np.random.default_rng(settings.seed)
    # Within each fold, so that every training set keeps its share of each label.
    for fold in range(settings.folds):
        shuffled[folds == fold] = random.permutation(truth[folds == fold])
    rests = [folds != fold for fold in range(settings.folds)]
    halves = [
        np.array(deal(truth[rest].tolist(), np.array(clusters)[rest].tolist(), 2, settings.seed)) for rest in rests
    ]

    def outcomes(features: np.ndarray, given: np.ndarray, prefix: str) -> dict[str, np.ndarray]:
        inner = [
            _is_right(features[rest], given[rest], half, settings.penalty, tied).mean()
            for rest, half in zip(rests, halves, strict=True)
        ]
        return {
            f"{prefix}correct": _is_right(features, given, folds, settings.penalty, tied),
            f"{prefix}inner": np.array(inner)[folds],
        }

    def fit(layer: int, features: np.ndarray) -> tuple[int, dict[str, np.ndarray]]:
        with config_context(skip_parameter_validation=True):  # They are the same in each of many small fits.
            return layer, outcomes(features, truth, "") | (outcomes(features, shuffled, "control_") if control else {})

    tables = dict(known or {})
    fits = (delayed(fit)(layer, features) for layer, features in enumerate(states) if layer not in tables)
    # Processes, since half of a fit holds Python's lock. One thread in each, since more would sum in another order.
    with parallel_config("loky", inner_max_num_threads=1):
        for layer, columns in Parallel(cpus, return_as="generator_unordered", batch_size=1, max_nbytes=None)(fits):
            tables[layer] = pl.DataFrame({"layer": layer, "cluster": clusters, "fold": folds} | columns)
            keep(layer, tables[layer])
    return pl.concat(tables[layer] for layer in sorted(tables))


def flattened(features: np.ndarray) -> np.ndarray:
    """The first two principal components of the standardised states. Unlike t-SNE, they invent no clusters."""
    if not np.ptp(features, axis=0).any():
        return np.zeros((len(features), 2))
    return np.asarray(make_pipeline(StandardScaler(), PCA(2, random_state=0)).fit_transform(features), dtype=float)


def _is_right(features: np.ndarray, labels: np.ndarray, folds: np.ndarray, penalty: float, tied: float) -> np.ndarray:
    right = np.zeros(len(labels), dtype=bool)
    for fold in np.unique(folds):
        held_out = folds == fold
        if len(np.unique(labels[~held_out])) > 1:  # Half of very few stories may have one label, and tells nothing.
            model = make_pipeline(StandardScaler(), LogisticRegression(C=1 / penalty, max_iter=1000))
            scores = model.fit(features[~held_out], labels[~held_out]).decision_function(features[held_out])
            right[held_out] = model.classes_[_highest(scores, tied)] == labels[held_out]
    return right


def _highest(scores: np.ndarray, tied: float) -> np.ndarray:
    each = np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores
    return np.asarray((each >= each.max(axis=1, keepdims=True) - tied).argmax(axis=1))
