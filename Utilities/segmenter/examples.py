"""Drawing a training pair: two pictures of one hippocampus, of which the second may be spoiled."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from HippoADLib.imaging.image import Array, Grid, Image
from HippoADLib.segmentation.segmenter import network_input
from Utilities.segmenter import spoiling
from Utilities.segmenter.augmentation import (
    nudged,
    random_coverage,
    random_points,
    rescanned,
    sample_at,
    spoiled,
)
from Utilities.segmenter.cases import Case
from Utilities.segmenter.painting import paint

SPOILED_SHARE = 0.8


class Output(IntEnum):
    """The first three are shipped. The Decathlon's boundary differs, so it has its own."""

    HIPPOCAMPUS = 0
    VENTRICLE = 1
    ERROR = 2
    DECATHLON = 3


class Pair(NamedTuple):
    """`inputs` are (2, 2, x, y, z); the rest (2, output, x, y, z), with weight 0 where unknown."""

    inputs: Tensor
    targets: Tensor
    weights: Tensor


def synthetic_pair(case: Case, patch: Grid, random: Generator) -> Pair:
    points = random_points(patch, random)
    near = _around(case, points)
    painted = Case(case.name, paint(torch.from_numpy(near.channels), random).numpy(), near.affine)
    return _pair(painted, [Output.HIPPOCAMPUS, Output.VENTRICLE], None, patch, points, random)


def real_pair(
    case: Case, outputs: list[Output], surroundings: Case, patch: Grid, random: Generator
) -> Pair:
    """Half the time another person's scan fills what the case does not cover, and is not judged.

    Otherwise the edge of a crop would tell the network where the hippocampus is.
    """
    points = random_points(patch, random)
    filling = _around(surroundings, points) if random.random() < 0.5 else None
    return _pair(_around(case, points), outputs, filling, patch, points, random)


def _around(case: Case, points: Tensor) -> Case:
    grid = Grid(case.channels.shape[1:], case.affine)
    window = grid.window_around(points[::3, ::5, ::4].reshape(-1, 3).numpy(), margin=3)
    return Case(case.name, case.channels[(slice(None), *window)], grid.cropped(window).affine)


def _pair(
    case: Case,
    outputs: list[Output],
    filling: Case | None,
    patch: Grid,
    points: Tensor,
    random: Generator,
) -> Pair:
    inputs, shown = [], random_coverage(patch, random)
    targets, weights = torch.zeros(2, 2, len(Output), *patch.shape)
    for n, at in enumerate((points, nudged(points, random))):
        spoil, seed = n == 1 and random.random() < SPOILED_SHARE, int(random.integers(2**32))
        shares, inside = sample_at(torch.from_numpy(case.channels[1:]), case.affine, at)
        image, covered = _picture(case, at, spoil, seed), inside.numpy()
        if filling and not covered.all():
            image = np.where(covered, image, _picture(filling, at, spoil, seed))
            covered = np.ones_like(covered)
        if min(case.channels.shape[1:]) > 16:  # a slab has no slices to spare
            covered = covered & shown
        inputs.append(torch.from_numpy(network_input(image, covered)))
        targets[n, outputs] = shares
        weights[n, [*outputs, Output.ERROR]] = (inside & torch.from_numpy(covered)).float()
    return Pair(torch.stack(inputs), targets, weights)


def _picture(case: Case, points: Tensor, spoil: bool, seed: int) -> Array:
    random = np.random.default_rng(seed)
    faults = random.spawn(1)[0]  # so that a case and its filling get the same ones
    image = rescanned(Image(case.channels[0], case.affine), random)
    if spoil:
        image = spoiled(image, case.channels[1], faults)
    grain = random.uniform(0, 0.09) * random.random() / image.grid.spacing_mm.mean()
    image = spoiling.noisy(image, grain, random)
    values, _ = sample_at(torch.from_numpy(image.data[None]).float(), image.affine, points)
    return values[0].numpy()
