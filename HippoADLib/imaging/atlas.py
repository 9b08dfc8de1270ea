"""Which structure lies where around the left hippocampus, in most people."""

from functools import cache

from HippoADLib import resources
from HippoADLib.imaging.image import Array, Image
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import Box

# Each with its labels in FreeSurfer's numbers, the left and then the right.
STRUCTURES = {
    "other": (),
    "hippocampus": (17, 53),
    "amygdala": (18, 54),
    "temporal horn": (4, 5, 31, 43, 44, 63),
    "cortex": (3, 42),
    "white matter": (2, 41),
}


def structures_in(box: Box) -> Array:
    """For each voxel of a box, its index in `STRUCTURES`."""
    return resample(_atlas(), box.grid("left"), order=0).data


@cache
def _atlas() -> Image:
    return read_image(resources.ATLAS)
