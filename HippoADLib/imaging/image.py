"""The one image type: an array with a voxel-to-world matrix in RAS millimetres."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# Its own inverse. LPS exists only where files and objects cross to ITK and Slicer.
RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])


def transform_points(matrix: Array, points: ArrayLike) -> Array:
    """Apply a (4, 4) affine matrix to (..., 3) points."""
    moved = np.asarray(points) @ matrix[:3, :3].T
    for axis in range(3):  # broadcasting is slow along so short an axis
        moved[..., axis] += matrix[axis, 3]
    return np.asarray(moved)


def window_of(mask: Array, margin: int = 0) -> tuple[slice, ...]:
    """The smallest slices that hold all of a 3D mask, which is not empty, plus `margin` voxels."""
    used = [np.flatnonzero(mask.any(others)) for others in ((1, 2), (0, 2), (0, 1))]
    return tuple(
        slice(max(int(axis[0]) - margin, 0), min(int(axis[-1]) + 1 + margin, size))
        for axis, size in zip(used, mask.shape, strict=True)
    )


def scale_and_shift(scale: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> Array:
    """The (4, 4) matrix of `point * scale + shift`."""
    matrix = np.eye(4)
    matrix[:3, :3] *= np.asarray(scale)
    matrix[:3, 3] = shift
    return matrix


@dataclass(frozen=True, eq=False)
class Grid:
    """Voxels without values. `affine` (4, 4) takes indices (i, j, k) to RAS millimetres."""

    shape: tuple[int, ...]
    affine: Array

    @property
    def spacing_mm(self) -> Array:
        return np.asarray(np.linalg.norm(self.affine[:3, :3], axis=0))

    @property
    def voxel_mm3(self) -> float:
        return float(abs(np.linalg.det(self.affine[:3, :3])))

    def moved(self, transform: Array) -> "Grid":
        """The same voxels in the frame that `transform` leads to."""
        return Grid(self.shape, transform @ self.affine)

    def points(self) -> Array:
        """The voxel centres, (*shape, 3)."""
        return transform_points(self.affine, np.moveaxis(np.indices(self.shape), 0, -1))

    def corners(self) -> Array:
        """The centres of the eight corner voxels, (8, 3)."""
        return transform_points(self.affine, list(product(*((0, n - 1) for n in self.shape))))

    def contains(self, points: Array) -> Array:
        """Whether each of (..., 3) points lies in a voxel."""
        indices = transform_points(np.linalg.inv(self.affine), points)
        axes = zip(np.moveaxis(indices, -1, 0), self.shape, strict=True)
        i, j, k = ((along >= -0.5) & (along <= size - 0.5) for along, size in axes)
        return np.asarray(i & j & k)  # `all` is slow along so short an axis

    def covers(self, other: "Grid") -> Array:
        """Whether each voxel's centre of another grid lies in a voxel of this one."""
        to_own, inside = np.linalg.inv(self.affine) @ other.affine, np.ones(other.shape, bool)
        i, j, k = np.ogrid[tuple(map(slice, other.shape))]
        for (a, b, c, shift), size in zip(to_own[:3], self.shape, strict=True):
            across, along = a * i + b * j + shift, c * k
            inside &= (along >= -0.5 - across) & (along <= size - 0.5 - across)
        return inside

    def window_around(self, points: Array, margin: int = 0) -> tuple[slice, ...]:
        """The slices of this grid that hold (n, 3) points, with `margin` voxels to spare."""
        indices = transform_points(np.linalg.inv(self.affine), points)
        first = np.clip(np.floor(indices.min(0)) - margin, 0, np.array(self.shape) - 1)
        last = np.clip(np.ceil(indices.max(0)) + margin, first, np.array(self.shape) - 1)
        return tuple(slice(int(a), int(b) + 1) for a, b in zip(first, last, strict=True))

    def cropped(self, window: tuple[slice, ...]) -> "Grid":
        shift = scale_and_shift(shift=[axis.start for axis in window])
        return Grid(tuple(axis.stop - axis.start for axis in window), self.affine @ shift)


@dataclass(frozen=True, eq=False)
class Image:
    """`data` (i, j, k) on the grid that `affine` places in RAS millimetres."""

    data: Array
    affine: Array

    @property
    def grid(self) -> Grid:
        return Grid(self.data.shape, self.affine)

    def with_data(self, data: Array) -> "Image":
        return Image(data, self.affine)

    def moved(self, transform: Array) -> "Image":
        """The same voxels in the frame that `transform` leads to."""
        return Image(self.data, transform @ self.affine)

    def cropped(self, window: tuple[slice, ...]) -> "Image":
        return Image(self.data[window], self.grid.cropped(window).affine)
