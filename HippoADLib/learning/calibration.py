"""Platt scaling: a line through the logits, fitted on people whom the network did not learn."""

import torch
from scipy.optimize import minimize

from HippoADLib.imaging.image import Array
from HippoADLib.learning.tasks import Objective

# A few dozen people cannot fix a line, so it is drawn towards no change, with this spread.
PRIOR_SPREAD = 0.5
# Above zero, so that the order of the scores is kept.
MIN_SLOPE = 0.05


def fit_platt(
    task: Objective, logits: Array, targets: Array, max_slope: float
) -> tuple[float, float]:
    """The slope and the intercept."""
    x, y = torch.tensor(logits).double()[:, None], torch.tensor(targets).double()
    evidence = float(y[:, 0].sum()) if task.relative else len(y)  # what the loss is a mean over

    def cost(line: Array) -> float:
        prior = ((line[0] - 1) ** 2 + line[1] ** 2) / (2 * PRIOR_SPREAD**2)
        return float(evidence * task.loss(line[0] * x + line[1], y) + prior)

    slope, intercept = minimize(cost, [1.0, 0.0], bounds=[(MIN_SLOPE, max_slope), (None, None)]).x
    return round(float(slope), 4), round(float(intercept), 4)
