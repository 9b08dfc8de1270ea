"""What differs between people and scanners: pose and shape, image quality, field of view."""

from functools import cache

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from HippoADLib.imaging.image import Array, Grid, scale_and_shift
from Utilities.segmenter.painting import smooth_noise

SLAB_START_MM = -31


@cache
def _points(patch: Grid) -> Tensor:
    return torch.from_numpy(patch.points().astype(np.float32))


def random_points(patch: Grid, random: Generator) -> Tensor:
    """(x, y, z, 3) in the template's space: the patch, misregistered and bent."""
    turn = Rotation.from_rotvec(random.normal(0, (7, 5, 5)), degrees=True).as_matrix()
    stretch = np.exp(random.normal(0, 0.06)) * (np.eye(3) + random.normal(0, 0.04, (3, 3)))
    linear, shift = (torch.tensor(a).float() for a in (turn @ stretch, random.normal(0, 2.5, 3)))
    bend = smooth_noise(random, patch.shape, random.uniform(9, 18), 3) * random.uniform(0.3, 1.7)
    centre = torch.tensor(patch.corners().mean(0)).float()
    return (_points(patch) - centre) @ linear.T + centre + shift + bend.movedim(0, -1)


def sample_at(channels: Tensor, affine: Array, points: Tensor) -> tuple[Tensor, Tensor]:
    """The channels (c, x, y, z) at the points, and which of the points lie inside them."""
    size = np.array(channels.shape[1:])
    to_unit = torch.tensor(scale_and_shift(2 / size, 1 / size - 1) @ np.linalg.inv(affine)).float()
    unit = points @ to_unit[[2, 1, 0], :3].T + to_unit[[2, 1, 0], 3]
    values = functional.grid_sample(channels[None], unit[None], "bilinear", "border", False)[0]
    return values, unit.abs().amax(-1) <= 1


def degrade(image: Tensor, random: Generator, noise: float) -> Array:
    """Another scanner's picture of the same anatomy. White matter is near 1 going in."""
    bias = smooth_noise(random, image.shape, 30)[0] * random.uniform(0, 0.12)
    values = (image.clamp(min=0) ** float(np.exp(random.normal(0, 0.22))) * bias.exp()).numpy()
    choice = random.random()
    grain = random.uniform(0, noise) * (0.5 if choice < 0.25 else 1)  # sharpening doubles it
    values += random.standard_normal(values.shape, np.float32) * grain
    if choice < 0.25:
        values += random.uniform(0.2, 1.0) * (values - ndimage.gaussian_filter(values, 0.8))
    elif choice < 0.65:
        values = ndimage.gaussian_filter(values, random.uniform(0.3, 0.7, 3))
    elif choice < 0.82:
        values = ndimage.gaussian_filter1d(values, random.uniform(0.6, 1.3), random.integers(3))
    elif choice < 0.92:
        values = ndimage.gaussian_filter(values, random.uniform(0.7, 1.15))
    return np.asarray(np.abs(values))


def random_coverage(patch: Grid, random: Generator) -> Array:
    """Mostly the whole patch; at times a coronal slab, or a box with its sides cut off."""
    covered = np.zeros(patch.shape, bool)
    choice = random.random()
    if choice < 0.14:
        first = int(random.normal(SLAB_START_MM - patch.affine[1, 3], 3))
        covered[:, max(first, 0) : max(first, 0) + random.integers(8, 14)] = True
    elif choice < 0.24:
        covered[tuple(slice(random.integers(6), n - random.integers(6)) for n in patch.shape)] = (
            True
        )
    else:
        covered[:] = True
    return covered
