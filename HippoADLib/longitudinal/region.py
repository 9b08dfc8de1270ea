"""One hippocampus and its surroundings in the halfway space, and each visit's view of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.bias_field import without_bias
from HippoADLib.imaging.image import Array, Grid, Image, transform_points
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.resampling import resample, upright_grid

# The surroundings show how the scans differ in contrast and blur. On the slabs' rescans the mean
# difference was 1.1% with 7 mm of them, 0.7% with 10 mm and 0.6% with 12 mm.
REACH_MM = 12.0
# For the filters that look beyond a compared voxel.
MARGIN_MM = 3.0
MASK_MARGIN_MM = 3


@dataclass(frozen=True, eq=False)
class View:
    """A visit's own voxels, placed in the halfway space, as the coefficients of a cubic spline."""

    spline: Image

    @classmethod
    def of(cls, image: Image) -> "View":
        coefficients = ndimage.spline_filter(image.data, 3, np.float32, mode="nearest")
        return cls(image.with_data(coefficients))

    def at(self, points: Array) -> Array:
        """Linear interpolation would blur by an amount that depends on the shift being sought."""
        indices = transform_points(np.linalg.inv(self.spline.affine), points).T
        return np.asarray(
            ndimage.map_coordinates(self.spline.data, indices, mode="nearest", prefilter=False)
        )


@dataclass(frozen=True, eq=False)
class Region:
    """All arrays lie on `grid`, whose voxels are 1 mm wide.

    `share` is the visits' mean outline, and `scanned` is where all of them have voxels. They are
    compared in `compared`, for which they are sampled in `sampled`. Of a slab, `cut_axis` is the
    axis along which the hippocampus leaves it.
    """

    grid: Grid
    views: Sequence[View]
    share: Array
    scanned: Array
    compared: Array
    sampled: Array
    cut_axis: int | None

    @property
    def voxel_mm(self) -> float:
        """The edge of a cube as large as the coarsest visit's voxel, and at least the grid's."""
        return max(1.0, *(view.spline.grid.voxel_mm3 ** (1 / 3) for view in self.views))


def region_around(
    scans: Sequence[RegisteredScan], shares: Sequence[Image], poses: Sequence[Array], whole: bool
) -> Region:
    """`shares` are the visits' outlines in the template's space. `poses` lead to each scan."""
    pairs = list(zip(scans, poses, strict=True))
    to_halfway = [np.linalg.inv(pose) @ scan.template_to_scan for scan, pose in pairs]
    placed = [share.moved(matrix) for share, matrix in zip(shares, to_halfway, strict=True)]
    inside = np.concatenate([transform_points(s.affine, np.argwhere(s.data > 0.5)) for s in placed])
    border = REACH_MM + 1
    grid = upright_grid(np.array([np.floor(inside.min(0)) - border, inside.max(0) + border]), 1.0)
    share = np.array([resample(each, grid).data for each in placed], np.float32).mean(0)
    covered = [s.covers(grid.moved(np.linalg.inv(m))) for s, m in zip(scans, to_halfway)]  # noqa: B905
    images = [_corrected(scan, grid.moved(pose)).moved(np.linalg.inv(pose)) for scan, pose in pairs]
    return region_of(images, Image(share, grid.affine), np.all(covered, axis=0), whole)


def region_of(images: Sequence[Image], outline: Image, scanned: Array, whole: bool) -> Region:
    """Of images that lie in the halfway space."""
    share, cut_axis = outline.data, None
    if not whole:
        cut_axis = int(np.argmin([scanned.sum(axis).max() for axis in range(3)]))
        share = _continued(share, scanned, cut_axis)
    apart_mm = ndimage.distance_transform_edt(share < 0.5)
    compared = (apart_mm < REACH_MM) & ndimage.minimum_filter(scanned, 3)
    compared &= ~_near_blank(images, outline.grid)
    sampled = (apart_mm < REACH_MM + MARGIN_MM) & ndimage.maximum_filter(scanned, 5)
    views = [View.of(image) for image in images]
    return Region(outline.grid, views, share, scanned, compared, sampled, cut_axis)


def _near_blank(images: Sequence[Image], grid: Grid) -> Array:
    """The edge of a brain mask is the sharpest in a stripped scan, and is drawn anew each time."""
    blanks = (image.with_data(_solid_zeros(image.data)) for image in images)
    blank = np.any([resample(each, grid, order=0, extend=True).data for each in blanks], axis=0)
    return np.asarray(ndimage.maximum_filter(blank, 2 * MASK_MARGIN_MM + 1))


def _solid_zeros(values: Array) -> Array:
    """Without the single ones that noise leaves in fluid."""
    return np.asarray(ndimage.maximum_filter(values, 3) <= 0, np.uint8)


def _corrected(scan: RegisteredScan, grid: Grid) -> Image:
    part = scan.image.cropped(scan.image.grid.window_around(grid.corners(), margin=4))
    return without_bias(part, scan.bias_field) if scan.bias_field else part


def _continued(share: Array, scanned: Array, axis: int) -> Array:
    """Straight on beyond the slab, whose faces are no boundary of the hippocampus."""
    areas = np.moveaxis(scanned, axis, 0).sum((1, 2))
    full = np.flatnonzero(areas > 0.9 * areas.max())
    return share.take(np.arange(len(areas)).clip(full[0], full[-1]), axis)
