"""Least squares on standardised variables."""

from collections.abc import Mapping, Sequence

import numpy as np


def standardised_fit(
    outcome: Sequence[float], predictors: Mapping[str, Sequence[float]], confidence: float
) -> list[dict[str, object]]:
    """A row for each predictor. There are none if a variable is constant, or follows from the others."""
    from statsmodels.regression.linear_model import OLS  # Seconds of import, which most studies can save.

    data = np.array([outcome, *predictors.values()], dtype=float).T
    if len(data) <= data.shape[1] or (np.ptp(data, axis=0) < 1e-12).any():
        return []
    data = (data - data.mean(axis=0)) / data.std(axis=0)
    if np.linalg.matrix_rank(data, tol=1e-8) < data.shape[1]:
        return []
    fit = OLS(data[:, 0], np.column_stack([np.ones(len(data)), data[:, 1:]])).fit()
    estimates = np.column_stack([fit.params, fit.conf_int(1 - confidence), fit.pvalues])[1:].tolist()
    r_squared = float(fit.rsquared)
    return [
        {"predictor": name, "beta": beta, "ci_low": low, "ci_high": high, "p_value": p, "r_squared": r_squared}
        for name, (beta, low, high, p) in zip(predictors, estimates, strict=True)
    ]
