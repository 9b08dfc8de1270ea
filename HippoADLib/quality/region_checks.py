"""Checks on the voxels around the hippocampi, for faults that no header shows."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from HippoADLib.execution.threads import computed_once
from HippoADLib.imaging.bias_field import FIELD_GRID, template_on_field_grid
from HippoADLib.imaging.image import (
    Array,
    Grid,
    Image,
    scale_and_shift,
    transform_points,
    window_of,
)
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.resampling import resample, sample, upright_grid
from HippoADLib.imaging.template import MIRROR, load_template
from HippoADLib.quality.check import Finding
from HippoADLib.surfaces.template_mesh import load_template_mesh

REGION_MM = 8.0
NEARLY_BRIGHTEST = 0.99
# Against white matter. Grey matter has 0.5 and more.
DARK = 0.35
# The radius of a ball that fits into no ventricle beside a hippocampus.
VOID_MM, VOID_STEP_MM = 18.0, 4.0
# Against detail of 8 mm. Rounding to 8 bits leaves less than this, and real slices have more.
COARSE_DETAIL_MM, FAINTEST_DETAIL = 8.0, 0.04
# Around the great cerebral vein and the straight sinus, which fill more than 2% of it.
VEINS, VEIN_PERCENTILE = Grid((9, 28, 20), scale_and_shift(1.5, (-6, -66, -6))), 98


def region_checks(scan: RegisteredScan) -> Iterator[Finding]:
    scanned, region = _region(scan)
    values = sample(scan.image, transform_points(scan.template_to_scan, scanned), order=0)
    white = float(np.percentile(values, 75)) + 1e-6
    blank = (values == 0) | _in_void(scan, scanned, white)
    yield Finding("blank_share", 1.0 if _has_lost_slice(region) else float(blank.mean()))
    yield Finding("saturated_share", float(np.mean(values > NEARLY_BRIGHTEST)))
    white_matter, grey_matter = _tissue_levels(scan)
    yield Finding("t1_contrast", white_matter / (grey_matter + 1e-6))
    yield Finding("slice_mm", true_slice_mm(scan))
    yield Finding("sharpness_balance", _sharpness_balance(region))
    yield Finding("noise", _noise(region) / white)
    if scan.covers(VEINS).all():
        veins = float(np.percentile(scan.sample(VEINS).data, VEIN_PERCENTILE))
        yield Finding("vein_brightness", veins / white_matter)


def _region(scan: RegisteredScan) -> tuple[Array, Image]:
    """The tissue points that were scanned, and the scan's own voxels around them."""
    scanned = _tissue_points()[scan.field_of_view.contains(_tissue_points())]
    points = transform_points(scan.template_to_scan, scanned)
    return scanned, scan.image.cropped(scan.image.grid.window_around(points, margin=1))


def _in_void(scan: RegisteredScan, points: Array, white: float) -> Array:
    """Whether each point lies in a dark space too wide for a ventricle, as noisy padding is."""
    grid = upright_grid(np.r_[points - 2 * VOID_MM, points + 2 * VOID_MM], VOID_STEP_MM)
    values = resample(scan.image, grid.moved(scan.template_to_scan), order=0, extend=True)
    lit = ndimage.uniform_filter((values.data > DARK * white).astype(np.float32), 3) > 0.3
    centres = grid.points()[ndimage.distance_transform_edt(~lit, VOID_STEP_MM) > VOID_MM]
    reach_mm = VOID_MM + VOID_STEP_MM
    return np.asarray(np.isfinite(cKDTree(centres).query(points, distance_upper_bound=reach_mm)[0]))


def _tissue_levels(scan: RegisteredScan) -> tuple[float, float]:
    """The usual brightness of white matter, and of grey matter."""
    template, brain = template_on_field_grid()
    values, usable = scan.sample(FIELD_GRID).data, brain & scan.covers(FIELD_GRID)
    darker, middle, brighter = np.percentile(template[brain], (20, 50, 85))
    white, grey = usable & (template > brighter), usable & (darker < template) & (template < middle)
    if not (white.any() and grey.any()):
        return 0.0, 0.0
    return float(np.median(values[white])), float(np.median(values[grey]))


def true_slice_mm(scan: RegisteredScan) -> float:
    """The length of an axis over the number of its slices that differ, on the worst axis.

    However thick slices are interpolated, the new ones are only mixtures of them.
    """
    _, image = _region(scan)
    thickness_mm = [float(image.grid.spacing_mm.max())]
    for axis, length_mm in enumerate(image.grid.spacing_mm * image.data.shape):
        if length_mm >= 2 * COARSE_DETAIL_MM:
            rows = np.moveaxis(image.data, axis, 0).reshape(image.data.shape[axis], -1)
            energies = np.linalg.eigvalsh(np.matmul(rows, rows.T, dtype=float))[::-1]
            floor = FAINTEST_DETAIL**2 * energies[int(length_mm / COARSE_DETAIL_MM)]
            thickness_mm.append(length_mm / max(np.count_nonzero(energies > floor), 1))
    return float(max(thickness_mm))


def _noise(image: Image) -> float:
    """Its standard deviation in the worst quarter, which may be padding.

    Second differences along all three axes in turn leave no anatomy.
    """
    rest = image.data
    for axis in range(3):
        rest = np.diff(rest, 2, axis)
    quarters = (part for axis in range(3) for part in np.array_split(np.abs(rest), 4, axis))
    worst = max((np.median(part.ravel()[::3]) for part in quarters if part.size), default=0.0)
    return float(worst / 0.6745 / 6**1.5)


def _has_lost_slice(image: Image) -> bool:
    """One blank slice between filled ones is too small a share to show otherwise."""
    filled = image.data > 0
    if not filled.any():
        return True
    filled = filled[window_of(filled)]
    return not all(filled.any(others).all() for others in ((1, 2), (0, 2), (0, 1)))


def _sharpness_balance(image: Image) -> float:
    """The mean second difference over 2 mm along the smoothest axis, over the sharpest's."""
    detail = []
    for axis, spacing_mm in enumerate(image.grid.spacing_mm):
        step, rows = max(1, round(2 / spacing_mm)), np.moveaxis(image.data, axis, 0)
        if len(rows) > 2 * step:
            detail.append(
                np.abs(rows[2 * step :] - 2 * rows[step:-step] + rows[: -2 * step]).mean()
            )
    return float(min(detail) / (max(detail) + 1e-9))


@computed_once
def _tissue_points() -> Array:
    """Near either hippocampus, where the template is too bright to be fluid in anyone."""
    vertices = load_template_mesh().coarse.vertices
    grid = upright_grid(np.r_[vertices - REGION_MM, vertices + REGION_MM], 1.0)
    points = grid.points().reshape(-1, 3)[::5]
    points = points[np.isfinite(cKDTree(vertices).query(points, distance_upper_bound=REGION_MM)[0])]
    brightness = sample(load_template().t1, points)
    left = points[brightness > np.percentile(brightness, 55)]
    return np.concatenate([left, transform_points(MIRROR, left)])
