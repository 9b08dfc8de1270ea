"""A thousand resamplings of a cohort at once, each as a weight for every scan."""

from collections.abc import Callable

import numpy as np

from HippoADLib.imaging.image import Array

DRAWS = 1000
ROWS_AT_ONCE = 1000


def draw_people(people: Array, seed: int) -> Array:
    """(draws, scans): how often each scan's person was drawn."""
    names, person = np.unique(people, return_inverse=True)
    chances = np.full(len(names), 1 / len(names))
    counts = np.random.default_rng(seed).multinomial(len(names), chances, DRAWS)
    return np.asarray(counts.astype(np.float32)[:, person])


def share(hits: Array, among: Array, weights: Array) -> Array:
    return _ratio(weights @ hits, weights @ among)


def concordance(
    scores: Array, targets: Array, weights: Array, worse: Callable[[Array, Array], Array]
) -> Array:
    """Among the pairs in which one is `worse`, the share in which that one scores higher.

    That is the AUC or the c-index. Calling a library for each draw would take minutes.
    """
    right, pairs = np.zeros(len(weights)), np.zeros(len(weights))
    patients = np.flatnonzero(targets[:, 0])
    for first in range(0, len(patients), ROWS_AT_ONCE):
        rows = patients[first : first + ROWS_AT_ONCE]
        counted = worse(targets[rows], targets).astype(np.float32)
        higher = (np.sign(scores[rows, None] - scores).astype(np.float32) + 1) / 2
        right += (weights[:, rows] * (weights @ (counted * higher).T)).sum(1)
        pairs += (weights[:, rows] * (weights @ counted.T)).sum(1)
    return _ratio(right, pairs)


def interval(draws: Array) -> list[float]:
    """The middle 95% of the draws that have a value."""
    known = draws[np.isfinite(draws)]
    return np.percentile(known, (2.5, 97.5)).tolist() if known.size else [np.nan, np.nan]


def _ratio(above: Array, below: Array) -> Array:
    return np.asarray(above / np.where(below > 0, below, np.nan))
