"""Keeping an outline out of a cavity, which the network fills with the shape that it expects."""

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.image import Array

# Against the outline's median. An ordinary outline ends before the image is this dark.
FLUID_BELOW = 0.55
# Thinner fluid, in voxels, is a sulcus or a cyst, which counts as hippocampus.
THICK = np.ones((3, 3, 3), bool)
# Of the outline. Among 1,200 hippocampi of IXI, OASIS and the Decathlon, the most is 0.004.
MIN_SHARE = 0.02


def outside_cavities(share: Array, values: Array) -> Array:
    """The most that each voxel can hold of a hippocampus: 1, except in and at a cavity."""
    whole, inside = np.ones_like(share), share > 0.5
    if not inside.any():
        return whole
    relative = values / max(float(np.median(values[inside])), 1e-6)
    dark = relative < FLUID_BELOW
    if dark[inside].mean() < MIN_SHARE:
        return whole
    cavity = ndimage.binary_opening(dark, THICK)
    if cavity[inside].mean() < MIN_SHARE:
        return whole
    fluid = np.median(relative[cavity & inside])
    tissue = np.clip((relative - fluid) / (1 - fluid), 0, 1) * ~cavity
    return np.where(ndimage.binary_dilation(cavity), tissue, whole).astype(np.float32)
