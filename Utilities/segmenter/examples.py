"""Drawing one training example, synthetic or real."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from HippoADLib.imaging.image import Array, Grid
from HippoADLib.segmentation.segmenter import WHITE_MATTER_PERCENTILE, network_input
from Utilities.segmenter.augmentation import degrade, random_coverage, random_points, sample_at
from Utilities.segmenter.cases import Case
from Utilities.segmenter.painting import paint


class Output(IntEnum):
    """Only the first is shipped. The Decathlon's boundary differs, so it has its own."""

    HIPPOCAMPUS = 0
    AMYGDALA = 1
    FLUID = 2
    DECATHLON = 3


class Example(NamedTuple):
    """`targets` and `weights` are (output, x, y, z); the weight is 0 where nothing is known."""

    inputs: Tensor
    targets: Tensor
    weights: Tensor


def synthetic_example(case: Case, patch: Grid, random: Generator) -> Example:
    points = random_points(patch, random)
    grid = Grid(case.channels.shape[1:], case.affine)
    window = grid.window_around(points[::3, ::5, ::4].reshape(-1, 3).numpy(), margin=3)
    painted = paint(torch.from_numpy(case.channels[(slice(None), *window)]), random)
    (image, *shares), _ = sample_at(painted, grid.cropped(window).affine, points)
    labels = dict(zip((Output.HIPPOCAMPUS, Output.AMYGDALA, Output.FLUID), shares, strict=True))
    covered = random_coverage(patch, random)
    return _example(degrade(image, random, noise=0.08), covered, labels, covered, random)


def real_example(
    case: Case, outputs: list[Output], surroundings: Case, patch: Grid, random: Generator
) -> Example:
    """Half the time another person's scan fills what the case does not cover, and is not judged.

    Otherwise the edge of a crop would tell the network where the hippocampus is.
    """
    points = random_points(patch, random)
    (image, *shares), inside = sample_at(torch.from_numpy(case.channels), case.affine, points)
    image, covered = _white_at_one(image, inside), inside.numpy()
    if random.random() < 0.5:
        (other,), _ = sample_at(
            torch.from_numpy(surroundings.channels[:1]), surroundings.affine, points
        )
        image, covered = (
            torch.where(inside, image, _white_at_one(other, inside)),
            np.ones_like(covered),
        )
    if inside.float().mean() > 0.4:
        covered = covered & random_coverage(patch, random)
    labels = dict(zip(outputs, shares, strict=True))
    return _example(
        degrade(image, random, noise=0.06), covered, labels, covered & inside.numpy(), random
    )


def _white_at_one(image: Tensor, inside: Tensor) -> Tensor:
    return image / float(np.percentile(image[inside].numpy()[::7], WHITE_MATTER_PERCENTILE))


def _example(
    image: Array, covered: Array, labels: dict[Output, Tensor], known: Array, random: Generator
) -> Example:
    inputs = torch.from_numpy(network_input(image, covered))
    inputs[0] = (inputs[0] * random.uniform(0.88, 1.12) + random.normal(0, 0.08)) * inputs[1]
    targets, weights = torch.zeros(2, len(Output), *image.shape)
    for output, share in labels.items():
        targets[output], weights[output] = share, torch.from_numpy(known)
    return Example(inputs, targets, weights)
