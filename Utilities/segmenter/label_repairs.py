"""Making a network's label better than the network, by looking at the image."""

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.image import Array, Image

# Averaging and resampling blur an edge. This restores that of a partly filled voxel.
SHARPENING = 1.3
# Facing fluid, a network stops where a voxel is still mostly tissue, and old hippocampi have five
# times as much of that surface as young ones. The label goes on to 50%, by this much at most.
REACH_MM = 1.0
# Where the 2 mm beyond the outline fall to the first share of tissue they are open fluid, and from
# the second on they are not.
OPEN_FLUID = (0.35, 0.65)


def sharpened(share: Array) -> Array:
    return np.asarray(np.clip((share - 0.5) * SHARPENING + 0.5, 0, 1))


def out_to_the_fluid(share: Image, values: Array) -> Array:
    """The share, grown to where the image is half way from grey matter to open fluid."""
    near = (ndimage.gaussian_filter(share.data, 4) > 0.01) & (values > 0)
    fluid = np.percentile(values[near], 2)
    tissue = np.clip((values - fluid) / (1 - fluid), 0, 1)
    outward = _outward(share)
    darkest = np.minimum.reduce([tissue, *(_shifted(tissue, mm * outward) for mm in (1, 2))])
    wider = grown(share, REACH_MM * np.interp(darkest, OPEN_FLUID, (1, 0)))
    return np.asarray(np.maximum(share.data, np.minimum(wider, sharpened(tissue))))


def grown(share: Image, distance_mm: Array | float) -> Array:
    """The share, with its surface moved outwards."""
    return _shifted(share.data, -distance_mm * _outward(share))


def _outward(share: Image) -> Array:
    """(3, i, j, k): a step of 1 mm along the surface's normal, in voxels."""
    inward = np.stack(np.gradient(ndimage.gaussian_filter(share.data, 1.2)))
    length = np.linalg.norm(inward, axis=0) + 1e-4
    return np.asarray(-inward / length / share.grid.spacing_mm.mean())


def _shifted(data: Array, voxels: Array) -> Array:
    places = np.indices(data.shape) + voxels
    return np.asarray(ndimage.map_coordinates(data, places, order=1, mode="nearest"))
