"""Label maps as tissue fractions around one hippocampus, from which T1 images are painted."""

from enum import IntEnum

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.image import Array, Grid, Image
from HippoADLib.imaging.preprocessing import preprocess
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import Box

# The segmenter's box with 8 mm to spare, for deformation.
WIDE_BOX = Box(corner_mm=(-56, -62, -50), shape=(64, 80, 72))


class Tissue(IntEnum):
    BONE = 0
    SOFT = 1
    CSF = 2
    VENTRICLE = 3
    CHOROID = 4
    CORTEX = 5
    HIPPOCAMPUS = 6
    AMYGDALA = 7
    CEREBELLUM = 8
    DEEP_GREY = 9
    STEM = 10
    WHITE = 11


# FreeSurfer's numbers, with SynthSeg's for what lies outside the brain. All others are BONE.
HEAD_LABELS = {
    Tissue.SOFT: (30, 62, 502, 506, 507, 508, 509, 511, 512, 514, 530),
    Tissue.CSF: (14, 15, 24, 72),
    Tissue.VENTRICLE: (4, 5, 43, 44),
    Tissue.CHOROID: (31, 63, 136, 137, 163, 164),
    Tissue.CORTEX: (3, 42, 11, 50, 26, 58),
    Tissue.HIPPOCAMPUS: (17, 53),
    Tissue.AMYGDALA: (18, 54),
    Tissue.CEREBELLUM: (8, 47),
    Tissue.DEEP_GREY: (10, 49, 12, 51),
    Tissue.STEM: (13, 52, 16, 28, 60),
    Tissue.WHITE: (2, 41, 7, 46, 25, 57, 85),
}
HARVARD_OXFORD_LABELS = {
    Tissue.VENTRICLE: (1, 2, 18, 19),
    Tissue.HIPPOCAMPUS: (20, 21),
    Tissue.AMYGDALA: (22, 23),
    Tissue.CEREBELLUM: (29, 30),
    Tissue.DEEP_GREY: (11, 12, 16, 17),
    Tissue.STEM: (13, 14, 15, 25, 26, 27, 28),
}
TYPICAL_T1 = np.array([0.05, 0.5, 0.2, 0.2, 0.4, 0.62, 0.62, 0.62, 0.65, 0.82, 0.92, 1], np.float32)


def tissue_map(labels: Image, table: dict[Tissue, tuple[int, ...]]) -> Image:
    lookup = np.zeros(int(labels.data.max()) + 1000, np.uint8)
    for tissue, numbers in table.items():
        lookup[list(numbers)] = tissue
    return labels.with_data(lookup[labels.data.astype(int)])


def in_template_space(tissues: Image) -> Image:
    """Placed by the product's own registration, run on a plain painting of the map."""
    return tissues.moved(preprocess(tissues.with_data(TYPICAL_T1[tissues.data])).scan_to_template)


def fractions(tissues: Image, grid: Grid) -> Array:
    """(tissue, x, y, z): each tissue's share of each voxel."""
    near = tissues.cropped(tissues.grid.window_around(grid.corners(), margin=1))
    shares = np.zeros((len(Tissue), *grid.shape), np.float32)
    for tissue in np.unique(near.data):
        mask = near.with_data((near.data == tissue).astype(np.float32))
        shares[tissue] = resample(mask, grid, extend=True).data
    return shares


def pack(shares: Array) -> Array:
    """As bytes, then the distances in 0.05 mm to the ventricle, any fluid and the amygdala."""
    ventricle = shares[Tissue.VENTRICLE] + shares[Tissue.CHOROID]
    distances = [
        np.maximum(ndimage.distance_transform_edt(share < 0.4) - share, 0)
        for share in (ventricle, ventricle + shares[Tissue.CSF], shares[Tissue.AMYGDALA])
    ]
    stacked = np.concatenate([shares * 255, np.stack(distances) * 20])
    return np.asarray(np.clip(np.round(stacked), 0, 255), np.uint8)


def centroid_mm(mask: Image) -> Array:
    return np.asarray(np.average(mask.grid.points().reshape(-1, 3), 0, mask.data.ravel()))
