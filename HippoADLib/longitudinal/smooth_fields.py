"""Smooth random fields on a grid, as sums of Gaussian bumps with independent weights."""

from dataclasses import dataclass

import numpy as np

from HippoADLib.imaging.image import Array


@dataclass(frozen=True, eq=False)
class Bumps:
    """`count` fields. `axes` hold each bump's profile along one axis, (voxels, bumps)."""

    count: int
    axes: tuple[Array, ...]

    @classmethod
    def on(cls, shape: tuple[int, ...], count: int, width: float, spread: float) -> "Bumps":
        """Weights with a spread of 1 give fields with this `spread`. `width` is in voxels."""
        x, y, z = (_profiles(size, width) for size in shape)
        return cls(count, (x * np.float32(spread), y, z))

    @property
    def size(self) -> int:
        return self.count * int(np.prod([axis.shape[1] for axis in self.axes]))

    def fields(self, weights: Array) -> Array:
        """(count, x, y, z), of (size,) weights."""
        x, y, z = self.axes
        rows = y @ (weights.reshape(self.count, x.shape[1], y.shape[1], -1) @ z.T)
        values = x @ rows.reshape(self.count, x.shape[1], -1)
        return np.asarray(values.reshape(self.count, len(x), len(y), len(z)))

    def gathered(self, fields: Array) -> Array:
        """The transpose of `fields`."""
        x, y, z = self.axes
        rows = (x.T @ fields.reshape(self.count, len(x), -1)).reshape(-1, len(y), len(z))
        return np.asarray(((y.T @ rows) @ z).ravel())


def _profiles(size: int, width: float) -> Array:
    centres = np.arange(-width, size + width, width)
    centres += (size - 1) / 2 - centres.mean()
    bumps = np.exp(-0.8 * ((np.arange(size)[:, None] - centres) / width) ** 2)
    # Far tails would be denormal numbers, which are slow.
    bumps[bumps < 1e-6] = 0
    return np.asarray(bumps / np.linalg.norm(bumps, axis=1, keepdims=True), np.float32)
