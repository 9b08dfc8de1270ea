"""Deforming all of a person's visits onto their mean, around one hippocampus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from HippoADLib.imaging.image import Array
from HippoADLib.longitudinal.linear_model import (
    LEVEL,
    Explanation,
    LinearModel,
    Prior,
    blurred,
    gradient,
)
from HippoADLib.longitudinal.noise import noise_limit_percent, quiet_mean, uneven_share
from HippoADLib.longitudinal.region import Region

# In voxels. Less lets an earlier interpolation pass for loss, and more makes rescans differ more.
SMOOTHING = 0.6
MAX_ROUNDS = 8
# A round that moves the hippocampus by less than this, on average, is the last.
SETTLED_MM = 0.02
# Differences of this many standard deviations count half: vessels pulsate, and masks differ.
OUTLIER_SPREADS, MIN_SPREAD = 4.0, 0.0075
FLUID = 0.25
# A rim counts half where it explains this share of what the shifts leave. In rescans it explains
# 0.008 at most, and in otherwise clean copies with a planted rim 0.12 and more.
RIM_EVIDENCE = 0.04


@dataclass(frozen=True, eq=False)
class Deformation:
    """For each visit, `shifts` (3, x, y, z) lead from the mean anatomy to its own, in mm.

    `rims_mm` is how much deeper than in the mean a rim of fluid has replaced the outer layer.
    `mismatches` say how much would then still differ between two scans like this one, as a share
    of the intensity. `noise_percent` is the limit for the change from the first to the last.
    """

    shifts: Array
    rims_mm: Array
    mismatches: Array
    noise_percent: float


def deform(region: Region) -> Deformation:
    prior, count = Prior.of(region), len(region.views)
    points = region.grid.points()[region.sampled]
    shifts = np.zeros((count, 3, *region.grid.shape), np.float32)
    trust = np.ones(len(prior.compared), np.float32)
    found: Sequence[Explanation | None] = [None] * count
    for done in range(MAX_ROUNDS):
        images = _images(region, points, shifts)
        mean = images.mean(0)
        model = LinearModel(prior, mean, quiet_mean(images, region.compared), trust)
        differences = [
            prior.pick(mean - image) + model.effect_of(shift)
            for image, shift in zip(images, shifts, strict=True)
        ]
        found = _explained(model, differences, found)
        before, shifts = shifts, np.array([each.shift for each in found])
        shifts -= shifts.mean(0)
        residuals = np.array([each.residual for each in found])
        trust = _trust(residuals)
        steps = np.linalg.norm((shifts - before)[..., region.share > 0.5], axis=1)
        if done and steps.mean(1).max() < SETTLED_MM:
            break
    rims_mm, rim_shift = _rims(model, mean, residuals)
    mismatches = np.sqrt(np.mean(residuals**2, 1) * 2 * count / (count - 1)) / LEVEL
    uneven = uneven_share(images[0], images[-1], region.compared)
    limit = noise_limit_percent(mismatches, uneven, region.voxel_mm)
    return Deformation(shifts - np.multiply.outer(rims_mm, rim_shift), rims_mm, mismatches, limit)


def boundary_density(share: Array) -> Array:
    """The area of the outline's surface in each voxel, in mm²."""
    return np.asarray(np.linalg.norm(gradient(blurred(share, 0.6)), axis=0))


def _images(region: Region, points: Array, shifts: Array) -> Array:
    """Each visit, sampled once from its own voxels."""
    images = np.zeros((len(shifts), *region.grid.shape), np.float32)
    for image, view, shift in zip(images, region.views, shifts, strict=True):
        image[region.sampled] = view.at(points + shift[:, region.sampled].T)
        image *= LEVEL / image[region.compared].mean()
    return np.array([blurred(image, SMOOTHING * region.voxel_mm) for image in images])


def _explained(
    model: LinearModel, differences: Sequence[Array], starts: Sequence[Explanation | None]
) -> list[Explanation]:
    if len(differences) == 2:  # each is the other's negative
        first = model.explain(differences[0], starts[0])
        return [first, -first]
    return [model.explain(*each) for each in zip(differences, starts, strict=True)]


def _trust(residuals: Array) -> Array:
    sizes = np.sqrt(np.mean(residuals**2, axis=0))
    spread = max(1.48 * float(np.median(sizes)), MIN_SPREAD)
    return np.asarray(1 / (1 + (sizes / (OUTLIER_SPREADS * spread)) ** 2))


def _rims(model: LinearModel, mean: Array, residuals: Array) -> tuple[Array, Array]:
    """Each visit's rim in mm, and the shift that a rim of 1 mm has been mistaken for.

    No deformation opens a gap where there was none. But a rim is much like noise, so it counts
    only as far as it stands out from the rest of the residual.
    """
    darkening = model.prior.pick(
        boundary_density(model.prior.region.share) * (mean - FLUID).clip(0)
    )
    response = model.explain(darkening)
    size = (model.weights * response.residual) @ darkening
    depths_mm = residuals @ (model.weights * darkening) / size
    explained = size * np.sum(depths_mm**2) / (np.sum(model.weights * residuals**2) + 1e-12)
    return depths_mm * explained**2 / (explained**2 + RIM_EVIDENCE**2), response.shift
