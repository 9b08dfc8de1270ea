"""Moving values from one grid to another."""

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift, transform_points


def resample(image: Image, grid: Grid, order: int = 1, extend: bool = False) -> Image:
    """`image` on `grid`. Outside the image it is zero or, with `extend`, the nearest value."""
    window = image.grid.window_around(grid.corners(), margin=2 * order)
    part = image.cropped(window)
    to_part = np.linalg.inv(part.affine) @ grid.affine
    data = ndimage.affine_transform(
        part.data, to_part, output_shape=grid.shape, order=order, mode="nearest"
    )
    if not extend and not image.grid.contains(grid.corners()).all():
        data *= image.grid.contains(grid.points())
    return Image(data, grid.affine)


def sample(image: Image, points: Array, order: int = 1) -> Array:
    """The values at (n, 3) world points, by default interpolated; the nearest one outside."""
    indices = transform_points(np.linalg.inv(image.affine), points)
    return np.asarray(ndimage.map_coordinates(image.data, indices.T, order=order, mode="nearest"))


def shrink(image: Image, spacing_mm: float) -> Image:
    """Average whole blocks of voxels, each about `spacing_mm` wide."""
    factors = np.clip(np.round(spacing_mm / image.grid.spacing_mm), 1, image.data.shape).astype(int)
    data = image.data.astype(np.float32, copy=False)
    for axis, factor in enumerate(factors.tolist()):
        rows = np.moveaxis(data, axis, 0)
        end = len(rows) // factor * factor
        data = np.moveaxis(sum(rows[i:end:factor] for i in range(factor)) / factor, 0, axis)
    return Image(data, image.affine @ scale_and_shift(factors, (factors - 1) / 2))


def smooth(image: Image, sigma_mm: float) -> Image:
    sigma = sigma_mm / image.grid.spacing_mm
    return image.with_data(ndimage.gaussian_filter(image.data, sigma, mode="nearest", truncate=3))


def upright_grid(points: Array, spacing_mm: float) -> Grid:
    """The grid along the world's axes that just holds (n, 3) points."""
    first = points.min(0)
    shape = np.ceil((points.max(0) - first) / spacing_mm).astype(int) + 1
    return Grid(tuple(shape.tolist()), scale_and_shift(spacing_mm, first))
