"""What differs between people and scanners: pose and shape, image quality, field of view."""

from functools import cache

import numpy as np
import torch
from numpy.random import Generator
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift
from HippoADLib.imaging.resampling import smooth
from Utilities.segmenter import spoiling
from Utilities.segmenter.painting import smooth_noise

SLAB_START_MM = -31
# How often each is drawn. Large voxels are the commonest, and must cost the least.
FAULTS = {
    "voxels": 0.36,
    "noise": 0.13,
    "motion": 0.16,
    "saturation": 0.12,
    "slices": 0.11,
    "gadolinium": 0.08,
    "blur": 0.04,
}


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


def nudged(points: Tensor, random: Generator) -> Tensor:
    """The same anatomy, registered a little differently and a few percent larger or smaller."""
    turn = Rotation.from_rotvec(random.normal(0, 1.5, 3), degrees=True).as_matrix()
    linear = torch.tensor(turn * np.exp(random.normal(0, 0.012))).float()
    centre = points.mean((0, 1, 2))
    return (points - centre) @ linear.T + centre + torch.tensor(random.normal(0, 0.7, 3)).float()


def sample_at(channels: Tensor, affine: Array, points: Tensor) -> tuple[Tensor, Tensor]:
    """The channels (c, x, y, z) at the points, and which of the points lie inside them."""
    size = np.array(channels.shape[1:])
    to_unit = torch.tensor(scale_and_shift(2 / size, 1 / size - 1) @ np.linalg.inv(affine)).float()
    unit = points @ to_unit[[2, 1, 0], :3].T + to_unit[[2, 1, 0], 3]
    values = functional.grid_sample(channels[None], unit[None], "bilinear", "border", False)[0]
    return values, unit.abs().amax(-1) <= 1


def rescanned(image: Image, random: Generator) -> Image:
    """Another scanner's picture of the same anatomy. Grey matter is near 1, before and after."""
    values = image.data.clip(min=0) ** float(np.exp(random.normal(0, 0.25)))
    lift = random.uniform(-0.15, 0.2)
    values = np.maximum(values + lift * (1 - values), 0) * (values > 0)
    values *= (smooth_noise(random, values.shape, 30)[0] * random.uniform(0, 0.1)).exp().numpy()
    image, choice = image.with_data(values), random.random()
    if choice < 0.2:
        return image.with_data(
            np.abs(values + random.uniform(0.2, 1.0) * (values - smooth(image, 0.8).data))
        )
    return smooth(image, random.uniform(0.3, 0.65)) if choice < 0.5 else image


def spoiled(image: Image, hippocampus: Array, random: Generator) -> Image:
    """With one fault or, at times, several. Faults that cannot be seen through are among them."""
    faults = random.choice(list(FAULTS), 1 + (random.random() < 0.3), False, list(FAULTS.values()))
    axis = int(random.integers(3))
    if "gadolinium" in faults:
        image = spoiling.enhanced(image, hippocampus, random)
    if "motion" in faults:
        stays = int(random.integers(6, 80))
        image = spoiling.shaken(image, axis, random.uniform(0.3, 1.6), random, stays)
    if "slices" in faults:
        image = spoiling.thick_slices(image, axis, random.uniform(2, 6), int(random.integers(2)))
    if "blur" in faults:
        image = smooth(image, random.uniform(0.6, 1.4))
    if "voxels" in faults:
        sizes_mm = random.uniform(1.3, 2.5) if random.random() < 0.8 else random.uniform(1, 2.8, 3)
        image = spoiling.coarser(image, sizes_mm, random.choice(["sinc", "sinc", "box", "point"]))
    if "noise" in faults:
        image = spoiling.noisy(image, random.uniform(0.07, 0.25), random)
    if "saturation" in faults:
        image = spoiling.saturated(image, random.uniform(1.08, 1.45))
    return image


def random_coverage(patch: Grid, random: Generator) -> Array:
    """Mostly the whole patch; at times a coronal slab, or a box with its sides cut off."""
    covered = np.zeros(patch.shape, bool)
    choice = random.random()
    if choice < 0.06:
        first = int(random.normal(SLAB_START_MM - patch.affine[1, 3], 3))
        covered[:, max(first, 0) : max(first, 0) + random.integers(8, 14)] = True
    elif choice < 0.12:
        covered[tuple(slice(random.integers(6), n - random.integers(6)) for n in patch.shape)] = (
            True
        )
    else:
        covered[:] = True
    return covered
