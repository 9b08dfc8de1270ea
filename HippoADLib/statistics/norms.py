"""What is expected of a healthy person of a given age, sex and head size.

Each measurement, and each vertex of the surface, has a linear model of the same four terms.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike
from scipy import special

from HippoADLib.imaging.image import Array

# NOMIS (Potvin, Dieumegarde and Duchesne 2021): the mean of its left and right hippocampus in mm³,
# as a cubic in the years from its mean age. A small sample cannot draw the ends of this curve.
_PUBLISHED_MM3 = Polynomial([4047.85, -10.1815, -0.32411, -0.002111])
_PUBLISHED_MEAN_AGE = 54.96
TYPICAL_ICV_ML = 1500.0
# The term for each sex, and for none that is known.
MALE = {"M": 1.0, "F": 0.0, "": 0.5}
# Each scale's function, and its inverse.
SCALES: dict[str, tuple[Any, Any]] = {
    "linear": (np.asarray, np.asarray),
    "log": (np.log, np.exp),
    "logit": (special.logit, special.expit),
}


def terms(age: ArrayLike, male: ArrayLike, icv_ml: ArrayLike) -> Array:
    """(..., 4): a constant, the published age curve, head size, and sex."""
    curve = np.log(_PUBLISHED_MM3(np.subtract(age, _PUBLISHED_MEAN_AGE)) / _PUBLISHED_MM3(0))
    head_size = np.log(np.divide(icv_ml, TYPICAL_ICV_ML))
    return np.stack(np.broadcast_arrays(1.0, curve, head_size, np.subtract(male, 0.5)), -1)


@dataclass(frozen=True, eq=False)
class LinearNorm:
    """`coefficients` (4, ...) and the residual `sd` (...), of one value or of an array."""

    coefficients: Array
    sd: Array

    def expected(self, person: Array) -> Array:
        """For the `terms` of one person, or of several."""
        return np.asarray(np.tensordot(person, self.coefficients, 1))


@dataclass(frozen=True, eq=False)
class Norms:
    """`measurements` are by column, each on its scale. `surface` (sides, vertices) is of the
    displacement from `mean_shapes` (sides, vertices, 3), in which the right is mirrored.

    `covariance` (4, 4) is that of any model's coefficients, over its residual variance.
    """

    card: Mapping[str, Any]
    covariance: Array
    measurements: Mapping[str, LinearNorm]
    surface: LinearNorm
    mean_shapes: Array

    def ages(self, count: int) -> Array:
        """Evenly spaced over those that it serves."""
        youngest, oldest = self.card["ages"]
        return np.asarray(np.linspace(youngest, oldest, count))

    def spread(self, norm: LinearNorm, person: Array) -> Array:
        """The SD for a new person, which is wider where the controls were few."""
        leverage = np.einsum("...i,ij,...j->...", person, self.covariance, person)
        return np.asarray(np.multiply.outer(np.sqrt(1 + leverage), norm.sd))

    def z(self, column: str, scale: str, value: float, person: Array) -> float:
        norm = self.measurements[column]
        return float((on_scale(value, scale) - norm.expected(person)) / self.spread(norm, person))

    def centile(self, column: str, scale: str, percentile: float, people: Array) -> Array:
        """The value that `percentile` percent of such healthy people lie below."""
        norm, z = self.measurements[column], special.ndtri(percentile / 100)
        return np.asarray(SCALES[scale][1](norm.expected(people) + z * self.spread(norm, people)))


def on_scale(values: ArrayLike, scale: str) -> Array:
    """A part that is absent, or a horn that is closed, is extreme but not infinite."""
    limits = {"log": (1.0, np.inf), "logit": (1e-3, 1 - 1e-3)}.get(scale, (-np.inf, np.inf))
    return np.asarray(SCALES[scale][0](np.clip(values, *limits)))


def percentile_of(z: float) -> float:
    return float(100 * special.ndtr(z))
