"""How unlike two parts of a cohort are, by the paper's measure, for many partitions at once."""

import numpy as np
from scipy.special import expit

from HippoADLib.imaging.image import Array

PERCENTILES = np.linspace(0, 100, 101)
NEWTON_STEPS = 3
# scikit-learn's default penalty, which also keeps a small part from being told apart perfectly.
RIDGE = 1.0


def imbalance(confounders: Array, held: Array) -> Array:
    """(partitions,): the largest gap between the percentiles of the two parts' propensity scores.

    `confounders` are (people, columns), standardised. `held` is (partitions, people), and has the
    same number of people in each row.
    """
    scores = propensity_scores(confounders, held)
    inside, outside = (_percentiles(scores[part].reshape(len(held), -1)) for part in (held, ~held))
    return np.asarray(np.abs(inside - outside).max(1))


def propensity_scores(confounders: Array, held: Array) -> Array:
    """Each person's probability of being in the training part, by logistic regression."""
    design = np.c_[np.ones(len(confounders)), confounders].astype(np.float32)
    count = design.shape[1]
    products = (design[:, :, None] * design[:, None]).reshape(-1, count**2)
    penalty = np.diag([0.0, *[RIDGE] * (count - 1)]).astype(np.float32)
    weights = np.zeros((len(held), count), np.float32)
    weights[:, 0] = np.log(1 / held[0].mean() - 1)
    observed = (~held).astype(np.float32) @ design
    for _ in range(NEWTON_STEPS):
        scores = expit(weights @ design.T)
        gradient = observed - scores @ design - weights @ penalty
        hessian = ((scores * (1 - scores)) @ products).reshape(-1, count, count) + penalty
        weights += np.linalg.solve(hessian, gradient[..., None])[..., 0]
    return np.asarray(expit(weights @ design.T))


def _percentiles(rows: Array) -> Array:
    """As `np.percentile`, which is ten times slower for so many."""
    ordered, places = np.sort(rows), PERCENTILES / 100 * (rows.shape[1] - 1)
    below, above = ordered[:, np.floor(places).astype(int)], ordered[:, np.ceil(places).astype(int)]
    return np.asarray(below + (above - below) * (places % 1))
