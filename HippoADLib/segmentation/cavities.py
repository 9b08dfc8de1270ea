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


def outside_cavities(share: Array, values: Array) -> Array | None:
    """If there is a cavity, the most that each voxel can hold of a hippocampus."""
    inside = share > 0.5
    if not inside.any():
        return None
    relative = values / max(float(np.median(values[inside])), 1e-6)
    dark = relative < FLUID_BELOW
    if dark[inside].mean() < MIN_SHARE:
        return None
    cavity = ndimage.binary_opening(dark, THICK)
    if cavity[inside].mean() < MIN_SHARE:
        return None
    fluid = np.median(relative[cavity & inside])
    tissue = np.clip((relative - fluid) / (1 - fluid), 0, 1) * ~cavity
    return np.where(ndimage.binary_dilation(cavity), tissue, 1).astype(np.float32)
