"""Moving values from one grid to another."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift, transform_points


def resample(image: Image, grid: Grid, order: int = 1, extend: bool = False) -> Image:
    """`image` on `grid`. Outside the image it is zero or, with `extend`, the nearest value."""
    window = image.grid.window_around(grid.corners(), margin=2 * order)
    part = image.cropped(window)
    to_part = np.linalg.inv(part.affine) @ grid.affine
    if order == 1 and part.data.dtype == np.float32 and (axes := _parallel_axes(to_part)):
        matrices = [
            _linear_weights(to_part[own, new] * np.arange(grid.shape[new]) + to_part[own, 3], size)
            for (own, new), size in zip(enumerate(axes), part.data.shape, strict=True)
        ]
        data = np.ascontiguousarray(along_axes(part.data, matrices).transpose(np.argsort(axes)))
    else:
        data = ndimage.affine_transform(
            part.data, to_part, output_shape=grid.shape, order=order, mode="nearest"
        )
    if not extend and not image.grid.contains(grid.corners()).all():
        data *= image.grid.covers(grid)
    return Image(data, grid.affine)


def along_axes(data: Array, matrices: Iterable[Array]) -> Array:
    """`data` with each axis in turn multiplied by its (new, old) matrix."""
    for matrix in matrices:
        data = np.tensordot(data, matrix, (0, 1))  # which makes the next axis the first
    return data


def _parallel_axes(to_image: Array) -> list[int]:
    """The grid's axis along each of the image's, if they are parallel: much faster to sample."""
    used = np.abs(to_image[:3, :3]) > 1e-9
    return used.argmax(1).tolist() if used.sum() == 3 else []


def _linear_weights(places: Array, size: int) -> Array:
    distances = np.abs(places.clip(0, size - 1)[:, None] - np.arange(size))
    return np.asarray((1 - distances).clip(0), np.float32)


def sample(image: Image, points: Array, order: int = 1) -> Array:
    """The values at (n, 3) world points, by default interpolated; the nearest one outside."""
    indices = transform_points(np.linalg.inv(image.affine), points)
    return np.asarray(ndimage.map_coordinates(image.data, indices.T, order=order, mode="nearest"))


def shrink(image: Image, spacing_mm: float) -> Image:
    """Average whole blocks of voxels, each about `spacing_mm` wide."""
    blocks = block_sizes(image.grid, spacing_mm)
    return Image(block_means(image.data, blocks), shrunk_grid(image.grid, blocks).affine)


def block_sizes(grid: Grid, spacing_mm: float) -> tuple[int, ...]:
    return tuple(
        np.clip(np.round(spacing_mm / grid.spacing_mm), 1, grid.shape).astype(int).tolist()
    )


def block_means(data: Array, blocks: tuple[int, ...]) -> Array:
    data = data.astype(np.float32, copy=False)
    for axis, size in enumerate(blocks):
        if size > 1:
            rows = np.moveaxis(data, axis, 0)
            end = len(rows) // size * size
            total = sum((rows[i:end:size] for i in range(1, size)), rows[:end:size])
            data = np.moveaxis(total / size, 0, axis)
    return data


def shrunk_grid(grid: Grid, blocks: tuple[int, ...]) -> Grid:
    shape = tuple(size // block for size, block in zip(grid.shape, blocks, strict=True))
    return Grid(shape, grid.affine @ scale_and_shift(blocks, (np.array(blocks) - 1) / 2))


def smooth(image: Image, sigma_mm: float) -> Image:
    """A Gaussian filter, as a matrix product along each axis: ten times as fast as scipy's."""
    data = image.data.astype(np.result_type(image.data, np.float32), copy=False)
    sigmas = (sigma_mm / image.grid.spacing_mm).tolist()
    matrices = (_gaussian(*each, data.dtype) for each in zip(data.shape, sigmas, strict=True))
    return image.with_data(along_axes(data, matrices))


def _gaussian(size: int, sigma: float, dtype: np.dtype[Any]) -> Array:
    identity = np.eye(size, dtype=dtype)
    return np.asarray(ndimage.gaussian_filter1d(identity, sigma, 0, mode="nearest", truncate=3))


def upright_grid(points: Array, spacing_mm: float) -> Grid:
    """The grid along the world's axes that just holds (n, 3) points."""
    first = points.min(0)
    shape = np.ceil((points.max(0) - first) / spacing_mm).astype(int) + 1
    return Grid(tuple(shape.tolist()), scale_and_shift(spacing_mm, first))
