"""What scanners, patients and converters do to a scan, simulated on the scan's own grid.

Each function takes an image in which hippocampal grey matter is near 1.
"""

from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import fft, ndimage

from HippoADLib.imaging.image import Array, Image, scale_and_shift
from Utilities.segmenter.painting import smooth_noise

Profile = Literal["sinc", "box", "point"]


def coarser(image: Image, voxel_mm: ArrayLike, profile: Profile = "sinc") -> Image:
    """Larger voxels: from the middle of k-space, as means, or as a careless resampling does."""
    data, sizes = image.data, np.array(image.data.shape)
    counts = np.clip(np.round(sizes * image.grid.spacing_mm / voxel_mm), 2, sizes).astype(int)
    for size, count in zip(sizes, counts, strict=True):
        data = np.tensordot(data, _reduction(size, count, profile), (0, 1))
    steps = sizes / counts
    return Image(np.abs(data), image.affine @ scale_and_shift(steps, (steps - 1) / 2))


def thick_slices(image: Image, axis: int, thickness_mm: float, order: int) -> Image:
    """Thick slices that were resampled to the first grid, so that the header hides them."""
    size = image.data.shape[axis]
    count = int(np.clip(round(size * image.grid.spacing_mm[axis] / thickness_mm), 2, size))
    weights = ndimage.zoom(
        _reduction(size, count, "box"), (size / count, 1), None, order, "nearest", grid_mode=True
    )
    return image.with_data(np.moveaxis(np.tensordot(weights, image.data, (1, axis)), 0, axis))


def noisy(image: Image, spread: float, random: Generator) -> Image:
    """Rician noise, as a magnitude image has it."""
    real, imaginary = random.standard_normal((2, *image.data.shape), np.float32) * spread
    return image.with_data(np.sqrt((image.data + real) ** 2 + imaginary**2))


def saturated(image: Image, ceiling: float) -> Image:
    return image.with_data(np.minimum(image.data, ceiling))


def shaken(image: Image, axis: int, spread_mm: float, random: Generator, stays: int = 50) -> Image:
    """The head takes `stays` positions in turn, while k-space is filled along `axis`."""
    data = np.moveaxis(image.data, axis, 0)
    stay = np.sort(random.integers(stays, size=len(data)))
    shifts_mm = random.normal(0, spread_mm, (stays, 3))[fft.ifftshift(stay)]
    # The middle of k-space says where the head seems to be, and the labels must still fit it.
    shifts_mm -= np.average(shifts_mm, 0, np.exp(-((fft.fftfreq(len(data)) / 0.12) ** 2)))
    spacing_mm = np.r_[image.grid.spacing_mm[axis], np.delete(image.grid.spacing_mm, axis)]
    spectrum = fft.fftn(data)
    for along, cycles in enumerate(np.ix_(*map(fft.fftfreq, data.shape, spacing_mm))):
        spectrum *= np.exp(-2j * np.pi * cycles * shifts_mm[:, along, None, None]).astype("c8")
    return image.with_data(np.moveaxis(np.abs(fft.ifftn(spectrum)), 0, axis))


def enhanced(image: Image, hippocampus: Array, random: Generator) -> Image:
    """As after gadolinium: bright vessels and choroid plexus, in the fluid and at its edges."""
    cell = random.uniform(5, 9) / image.grid.spacing_mm.mean()
    first, second, lumps = smooth_noise(random, image.data.shape, cell, 3).numpy()
    vessels = np.clip(2 - np.hypot(first, second) / random.uniform(0.06, 0.13), 0, 1)
    plexus = np.clip((lumps - random.uniform(-0.1, 0.7)) * 3, 0, 1)
    fluid = np.clip((0.95 - image.data) * 4, 0, 1) * (image.data > 0)
    share = np.maximum(vessels * np.maximum(fluid, 0.12), plexus * fluid) * (1 - hippocampus)
    return image.with_data(image.data + share * random.uniform(0.8, 2.5))


def _reduction(size: int, count: int, profile: Profile) -> Array:
    """(count, size): the weight of each old voxel in each new one."""
    identity, step = np.eye(size, dtype=np.float32), size / count
    if profile == "sinc":
        weights = fft.idct(fft.dct(identity, axis=0)[:count], axis=0)
    else:
        distance = np.abs(np.arange(size) + 0.5 - (np.arange(count)[:, None] + 0.5) * step)
        weights = np.clip((step + 1) / 2 - distance if profile == "box" else 1 - distance, 0, 1)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)
