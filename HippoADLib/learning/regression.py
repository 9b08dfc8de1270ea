"""Estimating a number, such as an age or a memory score."""

from typing import Any

import numpy as np
from torch import Tensor

from HippoADLib.imaging.image import Array

# Folds are stratified by so many equal groups of the target, from the lowest to the highest.
STRATA = 5


def squared_error(estimates: Tensor, targets: Tensor) -> Tensor:
    """Half its mean, which for a standardised target is a negative log-likelihood."""
    return (estimates - targets).square().mean() / 2


def resampled(estimates: Array, targets: Array, weights: Array) -> dict[str, Array]:
    shares, truth = weights / weights.sum(1, keepdims=True, dtype=float), targets[:, 0]
    x, y = (each - (shares @ each)[:, None] for each in (estimates, truth))
    xx, yy, xy = ((shares * product).sum(1) for product in (x * x, y * y, x * y))
    varies = (xx > 0) & (yy > 0) & (np.ptp(estimates) > 0) & (np.ptp(truth) > 0)
    return {
        "mae": shares @ np.abs(estimates - truth),
        "r": xy / np.sqrt(np.where(varies, xx * yy, np.nan)),
    }


def metrics(estimates: Array, targets: Array) -> dict[str, float]:
    everyone = np.ones((1, len(estimates)))
    return {name: float(each[0]) for name, each in resampled(estimates, targets, everyone).items()}


def scaling(targets: Array) -> tuple[float, float]:
    return float(targets.mean()), float(targets.std()) or 1.0


def strata(targets: Array) -> Array:
    ranks = targets[:, 0].argsort(kind="stable").argsort()
    return np.asarray(ranks * STRATA // len(ranks))


def trend(estimates: Array, targets: Array) -> dict[str, Any]:
    """The line of held-out estimates on the truth, and their scatter about it.

    Any model overestimates the low values and underestimates the high ones. A person's gap is
    taken from this line, so that it does not depend on their true value (Beheshti et al. 2019).
    """
    truth = targets[:, 0]
    line = np.polyfit(truth, estimates, 1)
    return {
        "range": [float(truth.min()), float(truth.max())],
        "trend": line.round(4).tolist(),
        "gap_sd": round(float(np.std(estimates - np.polyval(line, truth), ddof=2)), 4),
    }
