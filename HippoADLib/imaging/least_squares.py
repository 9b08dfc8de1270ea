"""Robust linear fits of many samples by a few terms."""

from itertools import combinations_with_replacement

import numpy as np

from HippoADLib.imaging.image import Array


def polynomial_terms(points: Array, degree: int) -> Array:
    """(n, terms): every monomial of (n, 3) points up to `degree`."""
    columns = [*points.T, np.ones(len(points))]
    products = combinations_with_replacement(columns, degree)
    return np.stack([np.prod(factors, axis=0) for factors in products], 1, dtype=np.float32)


def solve(design: Array, target: Array, weights: Array) -> Array:
    """Weighted least squares by the normal equations, which are small and may be singular."""
    weighted = design.T * weights.astype(np.float32)
    normal, right = (weighted @ design).astype(float), (weighted @ target).astype(float)
    return np.asarray(np.linalg.lstsq(normal, right, rcond=1e-7)[0], np.float32)


def robust_weights(residual: Array, usable: Array) -> Array:
    """Cauchy weights at their usual width of 2.4 standard deviations; 0 where not `usable`."""
    width = 3.5 * np.median(np.abs(residual[usable])) if usable.any() else 0.0
    return np.asarray(usable / (1 + (residual / (width + 1e-6)) ** 2))
