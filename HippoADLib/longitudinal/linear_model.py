"""What may make one visit differ from the visits' mean image, and the likeliest mixture of it.

A small shift changes an image by its slope times the shift. So a visit's difference from the mean
is a sum of terms, each with a Gaussian prior:

- shifts: a rigid motion, the whole boundary moving in or out, and two smooth fields;
- the scanner: a bias field, a curve of contrast, and blur, which may vary from place to place.

The priors are fixed, and not fitted to the noise, so a noisy pair is not shrunk towards no change.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse.linalg import LinearOperator, cg

from HippoADLib.imaging.image import Array, Image
from HippoADLib.imaging.least_squares import polynomial_terms
from HippoADLib.imaging.resampling import smooth
from HippoADLib.longitudinal.region import Region
from HippoADLib.longitudinal.smooth_fields import Bumps

# Of intensities whose mean is `LEVEL`, so that white matter is near 1.
LEVEL, NOISE = 0.8, 0.02
# The width and the spread of each field of shifts, in mm. Halving or doubling a spread moved the
# slabs' mean difference by less than 0.1 points.
SHIFT_FIELDS = ((2.5, 0.1), (7.0, 0.2))
# Without these two terms, the fields alone missed a fifth of a planted thinning.
BOUNDARY_WIDTHS_MM, BOUNDARY_SPREAD_MM = (1.0, 2.5), 0.3
# An earlier interpolation blurs most where it fell between voxels. The spread is in voxels².
BLUR_WIDTH_MM, BLUR_SPREAD = 5.0, 0.05
FREE = 5.0
# Thirty steps changed the slabs' results by 0.05 points on average.
SOLVER_STEPS = 10
_SLOPE = np.array([1, -8, 0, 8, -1]) / 12


def slope(values: Array, axis: int) -> Array:
    """A central difference would miss a tenth of the slope of a sharp edge."""
    return np.asarray(ndimage.correlate1d(values, _SLOPE, axis, mode="nearest"))


def blurred(values: Array, sigma_mm: float) -> Array:
    return smooth(Image(values, np.eye(4)), sigma_mm).data


def gradient(values: Array) -> Array:
    return np.array([slope(values, axis) for axis in range(3)])


@dataclass(frozen=True, eq=False)
class Prior:
    """The terms that do not depend on the images. `modes` (m, 3, x, y, z) are whole-region shifts.

    `movable` (3, 1, 1, 1) is 0 for the axis across a slab, along which nothing can be told.
    """

    region: Region
    compared: Array
    movable: Array
    modes: Array
    mode_spreads: Array
    shifts: list[Bumps]
    blur: Bumps
    bias_terms: Array

    @classmethod
    def of(cls, region: Region) -> "Prior":
        shape, compared = region.grid.shape, np.flatnonzero(region.compared)
        movable = np.array([axis != region.cut_axis for axis in range(3)], np.float32)
        movable = movable.reshape(3, 1, 1, 1)
        places = np.indices(shape, np.float32)
        places = (places - places.mean((1, 2, 3), keepdims=True)) / 20
        modes = np.zeros((6 + len(BOUNDARY_WIDTHS_MM), 3, *shape), np.float32)
        for axis, other in ((0, 1), (1, 2), (2, 0)):
            modes[axis, axis] = 1
            modes[3 + axis, axis], modes[3 + axis, other] = places[other], -places[axis]
        for index, width in enumerate(BOUNDARY_WIDTHS_MM, 6):
            inward = gradient(blurred(region.share, width))
            modes[index] = movable * inward / np.abs(inward).max()
        return cls(
            region,
            compared,
            movable,
            modes,
            np.r_[[FREE] * 6, [BOUNDARY_SPREAD_MM] * len(BOUNDARY_WIDTHS_MM)],
            [Bumps.on(shape, 3, width, spread) for width, spread in SHIFT_FIELDS],
            Bumps.on(shape, 3, BLUR_WIDTH_MM, BLUR_SPREAD * region.voxel_mm**2),
            polynomial_terms(places.reshape(3, -1)[:, compared].T, degree=2).T,
        )

    def pick(self, fields: Array) -> Array:
        """The compared voxels of (..., x, y, z) fields."""
        return fields.reshape(*fields.shape[:-3], -1).take(self.compared, axis=-1)


@dataclass(frozen=True, eq=False)
class Explanation:
    """`shift` (3, x, y, z) is in mm. `residual` is what is left at each compared voxel."""

    shift: Array
    residual: Array
    field_weights: Array

    def __neg__(self) -> "Explanation":
        return Explanation(-self.shift, -self.residual, -self.field_weights)


class LinearModel:
    """Around one mean image; blur is told by `quiet`. `trust` weighs each voxel, from 0 to 1."""

    def __init__(self, prior: Prior, mean: Array, quiet: Array, trust: Array) -> None:
        self.prior, self.weights = prior, (trust / NOISE**2).astype(np.float32)
        self.slopes = gradient(mean)
        self._free_slopes = self.slopes * prior.movable
        self._bends = np.array([ndimage.correlate1d(quiet, [1, -2, 1], axis) for axis in range(3)])
        twists = [slope(slope(quiet, axis), (axis + 1) % 3) for axis in range(3)]
        blur = prior.pick(np.array([*self._bends, *twists, ndimage.laplace(self._bends.sum(0))]))
        values = prior.pick(mean)
        contrast = [(values - LEVEL) ** power for power in (0, 2, 3)]
        motions = (prior.pick(prior.modes) * prior.pick(self.slopes)).sum(1)
        terms = np.vstack([motions, prior.bias_terms * values, contrast, blur], dtype=float)
        spreads = np.r_[prior.mode_spreads, [FREE] * (len(terms) - len(motions))]
        normal = (terms * self.weights) @ terms.T + np.diag(spreads**-2.0)
        # Mixtures of the terms that are independent, so that single precision serves from here on.
        mixing = np.linalg.inv(np.linalg.cholesky(normal))
        self._terms = (mixing @ terms).astype(np.float32)
        self._to_modes = mixing.T[: len(motions)].astype(np.float32)
        self._cuts = np.cumsum([bumps.size for bumps in (*prior.shifts, prior.blur)])

    def effect_of(self, shift: Array) -> Array:
        return self.prior.pick((shift * self.slopes).sum(0))

    def explain(self, difference: Array, start: Explanation | None = None) -> Explanation:
        """The few whole-region terms are solved for exactly, inside each step for the fields."""
        size = int(self._cuts[-1])
        normal = LinearOperator(
            (size, size), lambda each: self._pulls(self._effect(each)) + each, dtype=np.float32
        )
        first = start.field_weights if start else None
        weights = cg(normal, self._pulls(difference), first, maxiter=SOLVER_STEPS)[0]
        rest = difference - self._effect(weights)
        sizes = self._sizes(rest)
        shift = self._shift(weights) * self.prior.movable
        shift += np.tensordot(self._to_modes @ sizes, self.prior.modes, 1)
        return Explanation(shift, rest - sizes @ self._terms, weights)

    def _sizes(self, difference: Array) -> Array:
        return np.asarray(self._terms @ (self.weights * difference), np.float32)

    def _shift(self, weights: Array) -> Array:
        parts = zip(self.prior.shifts, np.split(weights, self._cuts[:-1]), strict=False)
        first, *others = (bumps.fields(part) for bumps, part in parts)
        return np.asarray(sum(others, first))

    def _effect(self, weights: Array) -> Array:
        blur = self.prior.blur.fields(weights[self._cuts[-2] :])
        moved = np.einsum("a...,a...->...", self._shift(weights), self._free_slopes)
        return self.prior.pick(moved + np.einsum("a...,a...->...", blur, self._bends))

    def _pulls(self, difference: Array) -> Array:
        """The transpose of `_effect`, of the weighted part that the whole-region terms leave."""
        rest = np.zeros(self.slopes.shape[1:], np.float32)
        left = difference - self._sizes(difference) @ self._terms
        rest.ravel()[self.prior.compared] = self.weights * left
        along = self._free_slopes * rest
        pulls = [bumps.gathered(along) for bumps in self.prior.shifts]
        return np.concatenate([*pulls, self.prior.blur.gathered(self._bends * rest)])
