"""Painting a T1 image, with random contrast and atrophy, from tissue fractions."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from HippoADLib.imaging.image import Array
from Utilities.segmenter.tissues import Tissue

# How fast each tissue gives way to fluid, against the hippocampus.
WASTING = {Tissue.HIPPOCAMPUS: 1.0, Tissue.AMYGDALA: 1.0, Tissue.CORTEX: 0.4}
FLOOR_MM = 0.55


def smooth_noise(random: Generator, shape: Sequence[int], cell: float, channels: int = 1) -> Tensor:
    """(channels, *shape) with a spread of about 0.6, varying over `cell` voxels."""
    coarse = random.standard_normal((1, channels, *(int(n / cell) + 2 for n in shape)), np.float32)
    return functional.interpolate(
        torch.from_numpy(coarse), tuple(shape), mode="trilinear", align_corners=True
    )[0]


def paint(packed: Tensor, random: Generator) -> Tensor:
    """(3, x, y, z): the image, with grey matter near 1, then hippocampus and ventricle."""
    shares = packed[: len(Tissue)].float().div_(255)
    to_ventricle, to_fluid, to_amygdala = packed[len(Tissue) :].float().div_(20)
    shape = shares.shape[1:]
    slow, fast = smooth_noise(random, shape, 12)[0], smooth_noise(random, shape, 2.2)[0]

    if random.random() < 0.4:
        depth_mm = (random.uniform(0.3, 2.0) * (1 + 0.6 * slow)).clamp_(min=0)
        _waste(shares, to_fluid, to_ventricle, depth_mm)
        to_ventricle -= depth_mm

    alveus = _add_alveus(
        shares, (random.uniform(0.35, 0.95) * (1 + 0.5 * slow.flip(1))).clamp_(0, 1)
    )

    t1 = _contrast(random)
    grey = float(t1[Tissue.CORTEX])
    image = torch.tensordot(torch.from_numpy(t1), shares, 1)
    hippocampus = shares[Tissue.HIPPOCAMPUS]
    ventricle = shares[Tissue.VENTRICLE] + shares[Tissue.CHOROID]
    fluid = shares[Tissue.CSF] + ventricle

    # The alveus goes on round the side of ventricle and amygdala.
    from_edge = torch.minimum(to_ventricle, to_amygdala + random.uniform(0, 1)) - random.uniform(
        0.4, 1
    )
    rim = (1 - from_edge.abs() / random.uniform(0.7, 1.4)).clamp_(min=0)
    image += (
        rim
        * (hippocampus - alveus)
        * (1 - grey)
        * random.uniform(0, 0.9)
        * (1 + 0.6 * slow.flip(0))
    )
    image += alveus * (1 - grey) * random.uniform(0.1, 0.9)
    # The label ends above the myelinated floor of the subiculum, which fades into white matter.
    floor = (hippocampus - hippocampus.roll(1, 2)).clamp_(min=0) * (1 - fluid.roll(1, 2)) * FLOOR_MM
    image += floor * (1 - grey) * random.uniform(0, 0.4)
    # A thin temporal horn often hardly shows.
    slit = (
        shares[Tissue.VENTRICLE]
        * _is_thin(fluid)
        * (random.uniform(-0.2, 0.9) + 0.4 * slow).clamp_(0, 1)
    )
    image += slit * (random.uniform(grey, (1 + grey) / 2) - t1[Tissue.VENTRICLE])
    # Choroid plexus and vessels, which the label maps mostly lack, float in the fluid.
    floating = ((fast + slow.flip(1) - random.uniform(0.4, 1.8)) * 2).clamp_(0, 1)
    image += floating * (fluid - slit) * random.uniform(0.15, 0.55)
    vessels = ((fast - random.uniform(1, 2)) * 3).clamp_(0, 1)
    image += vessels * shares[Tissue.CSF] * random.uniform(0, 1.3)
    # The hippocampus has light and dark layers, and small cysts in its sulcus.
    layers = fast.flip(2)
    cysts = (layers - random.uniform(0.9, 2)).clamp_(0, 0.6) * 0.6
    image += hippocampus * (layers * (1 - grey) * random.uniform(-0.3, 0) - cysts)
    outside = shares[Tissue.SOFT] * t1[Tissue.SOFT] + shares[Tissue.BONE] * t1[Tissue.BONE]
    image += outside * (fast + slow) * 0.6
    image += (
        (1 - grey)
        * (fast * random.uniform(0, 0.12) + slow.flip(2) * random.uniform(0, 0.15))
        * (image > 0)
    )
    return torch.stack([image.clamp_(min=0) / grey, hippocampus - floor, ventricle])


def _waste(shares: Tensor, to_fluid: Tensor, to_ventricle: Tensor, depth_mm: Tensor) -> None:
    """Turn tissue near fluid into fluid: a smaller hippocampus in a wider horn."""
    distances = {tissue: (to_fluid, rate) for tissue, rate in WASTING.items()}
    by_ventricle = (1 - (to_ventricle - to_fluid)).clamp_(0, 1)
    for tissue, (distance, rate) in {**distances, Tissue.WHITE: (to_ventricle, 0.8)}.items():
        lost = shares[tissue] * (rate * depth_mm - distance + 0.7).clamp_(0, 1)
        shares[tissue] -= lost
        shares[Tissue.VENTRICLE] += lost * by_ventricle
        shares[Tissue.CSF] += lost * (1 - by_ventricle)


def _add_alveus(shares: Tensor, thickness_mm: Tensor) -> Tensor:
    """Roof the hippocampus with alveus and fimbria, and return their share of each voxel.

    The label maps mostly leave this white matter out. Protocols for drawing by hand count it in.
    """
    hippocampus = shares[Tissue.HIPPOCAMPUS]
    added = (hippocampus.roll(1, 2) - hippocampus).clamp_(min=0) * thickness_mm
    whole = hippocampus + added
    shares *= (1 - whole) / (1 - hippocampus).clamp_(min=1e-3)
    shares[Tissue.HIPPOCAMPUS] = whole
    return added


def _is_thin(fluid: Tensor) -> Tensor:
    coarse = functional.avg_pool3d(fluid[None, None], 4, ceil_mode=True)
    nearby = functional.interpolate(coarse, fluid.shape, mode="trilinear")[0, 0]
    return ((0.45 - nearby) * 5).clamp_(0, 1)


def _contrast(random: Generator) -> Array:
    """Each tissue's intensity. Grey structures are nearly alike, as they are in a real T1."""
    grey = random.uniform(0.45, 0.8)
    fluid = grey * random.uniform(0.08, 0.55)
    t1 = np.zeros(len(Tissue), np.float32)

    def between_grey_and_white(low: float, high: float) -> float:
        return grey + (1 - grey) * random.uniform(low, high)

    t1[[Tissue.CSF, Tissue.VENTRICLE]] = fluid * random.uniform(0.85, 1.15, 2)
    t1[Tissue.CHOROID] = random.uniform(fluid, grey)
    t1[Tissue.CORTEX] = grey
    t1[Tissue.HIPPOCAMPUS] = between_grey_and_white(-0.05, 0.17)
    t1[Tissue.AMYGDALA] = between_grey_and_white(-0.03, 0.2)
    t1[Tissue.CEREBELLUM] = between_grey_and_white(-0.1, 0.3)
    t1[Tissue.DEEP_GREY] = between_grey_and_white(0.3, 0.8)
    t1[Tissue.STEM] = between_grey_and_white(0.6, 1.05)
    t1[Tissue.WHITE] = between_grey_and_white(0.85, 1.05)
    if random.random() < 0.6:  # else skull-stripped
        t1[[Tissue.BONE, Tissue.SOFT]] = random.uniform(0.02, 0.3), random.uniform(0.2, 0.9)
    return t1
