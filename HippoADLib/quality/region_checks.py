"""Checks on the voxels around the hippocampi, for faults that no header shows."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.spatial import cKDTree

from HippoADLib.imaging.image import Array, Image, transform_points, window_of
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.resampling import sample, upright_grid
from HippoADLib.imaging.template import MIRROR, load_template
from HippoADLib.quality.check import Finding
from HippoADLib.surfaces.template_mesh import load_template_mesh

REGION_MM = 8.0


def region_checks(scan: RegisteredScan) -> Iterator[Finding]:
    scanned = _tissue_points()[scan.field_of_view.contains(_tissue_points())]
    points = transform_points(scan.template_to_scan, scanned)
    values = sample(scan.image, points, order=0)
    region = scan.image.cropped(scan.image.grid.window_around(points, margin=1))
    yield Finding("blank_share", 1.0 if _has_lost_slice(region) else float(np.mean(values == 0)))
    yield Finding("sharpness_balance", _sharpness_balance(region))
    yield Finding("noise", _noise(region) / (float(np.percentile(values, 75)) + 1e-6))


def _noise(image: Image) -> float:
    """Its standard deviation. Second differences along all three axes in turn leave no anatomy."""
    rest = image.data
    for axis in range(3):
        rest = np.diff(rest, 2, axis)
    return float(np.median(np.abs(rest)) / 0.6745 / 6**1.5) if rest.size else 0.0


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


@cache
def _tissue_points() -> Array:
    """Near either hippocampus, where the template is too bright to be fluid in anyone."""
    vertices = load_template_mesh().coarse.vertices
    grid = upright_grid(np.r_[vertices - REGION_MM, vertices + REGION_MM], 1.0)
    points = grid.points().reshape(-1, 3)[::5]
    points = points[np.isfinite(cKDTree(vertices).query(points, distance_upper_bound=REGION_MM)[0])]
    brightness = sample(load_template().t1, points)
    left = points[brightness > np.percentile(brightness, 55)]
    return np.concatenate([left, transform_points(MIRROR, left)])
