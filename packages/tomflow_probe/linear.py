"""A linear probe on each layer, beside the same probe on shuffled labels."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tomflow_probe.folds import assign_folds
from tomflow_probe.settings import ProbeSettings


def probe(
    states: Iterable[np.ndarray], labels: Sequence[str], clusters: Sequence[str], settings: ProbeSettings
) -> pl.DataFrame:
    """For each layer and item, whether a probe that never saw the item's story gets its label right.

    The control is the same procedure on labels that are shuffled among the items: what the probe scores by chance.
    """
    folds = np.array(assign_folds(labels, clusters, settings))
    truth = np.array(labels)
    shuffled = truth.copy()
    random = np.random.default_rng(settings.seed)
    # Within each fold, so that every training set keeps its share of each label.
    for fold in range(settings.folds):
        shuffled[folds == fold] = random.permutation(truth[folds == fold])
    return pl.concat(
        pl.DataFrame(
            {
                "layer": layer,
                "cluster": clusters,
                "fold": folds,
                "correct": _predict(features, truth, folds, settings.penalty) == truth,
                "control_correct": _predict(features, shuffled, folds, settings.penalty) == shuffled,
            }
        )
        for layer, features in enumerate(states)
    )


def flattened(features: np.ndarray) -> np.ndarray:
    """The first two principal components of the standardised states. Unlike t-SNE, they invent no clusters."""
    if not np.ptp(features, axis=0).any():
        return np.zeros((len(features), 2))
    return np.asarray(make_pipeline(StandardScaler(), PCA(2, random_state=0)).fit_transform(features), dtype=float)


def _predict(features: np.ndarray, labels: np.ndarray, folds: np.ndarray, penalty: float) -> np.ndarray:
    predicted = np.empty_like(labels)
    for fold in np.unique(folds):
        held_out = folds == fold
        model = make_pipeline(StandardScaler(), LogisticRegression(C=1 / penalty, max_iter=1000))
        predicted[held_out] = model.fit(features[~held_out], labels[~held_out]).predict(features[held_out])
    return predicted
