"""Least squares on standardised variables."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import stdtr, stdtrit


def standardised_fit(
    outcome: Sequence[float], predictors: Mapping[str, Sequence[float]], confidence: float
) -> list[dict[str, object]]:
    """A row for each predictor. There are none if a variable is constant, or follows from the others."""
    data = np.array([outcome, *predictors.values()], dtype=float).T
    df = len(data) - data.shape[1]
    if df < 1 or (np.ptp(data, axis=0) < 1e-12).any():
        return []
    data = (data - data.mean(axis=0)) / data.std(axis=0)
    if np.linalg.matrix_rank(data, tol=1e-8) < data.shape[1]:
        return []
    y, x = data[:, 0], data[:, 1:]
    inverse = np.linalg.inv(x.T @ x)
    betas = inverse @ x.T @ y
    unexplained = float(np.sum((y - x @ betas) ** 2))
    errors, reach = np.sqrt(np.diag(inverse) * unexplained / df), float(stdtrit(df, (1 + confidence) / 2))
    return [
        {"predictor": name, "beta": beta, "ci_low": beta - reach * error, "ci_high": beta + reach * error}
        | {"p_value": float(2 * stdtr(df, -abs(beta) / error)), "r_squared": 1 - unexplained / len(y)}
        for name, beta, error in zip(predictors, betas.tolist(), errors.tolist(), strict=True)
    ]
