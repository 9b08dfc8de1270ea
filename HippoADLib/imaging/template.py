"""The ICBM 2009c symmetric template, and boxes in its space."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from HippoADLib import resources
from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")
MIRROR = np.diag([-1.0, 1.0, 1.0, 1.0])
# The template's own grid of 1 mm.
TEMPLATE_GRID = Grid((193, 229, 193), scale_and_shift(shift=(-96, -132, -78)))


def to_left(side: Side) -> Array:
    """The matrix, its own inverse, that makes a side look like the left."""
    return np.eye(4) if side == "left" else MIRROR


@dataclass(frozen=True)
class Box:
    """Voxels around the left hippocampus; `corner_mm` is the centre of the first."""

    corner_mm: tuple[float, ...]
    shape: tuple[int, ...]
    voxel_mm: float = 1.0

    def grid(self, side: Side) -> Grid:
        """The template is symmetric, so on the right's grid a hippocampus looks like a left one."""
        return Grid(self.shape, to_left(side) @ scale_and_shift(self.voxel_mm, self.corner_mm))


@dataclass(frozen=True)
class Template:
    """The T1 from 0 to 1, and the share of each voxel that is brain, at 2 mm."""

    t1: Image
    brain: Image


@cache
def load_template() -> Template:
    from HippoADLib.imaging.reading import read_image  # which a recipe's box can do without

    t1, brain = (read_image(path) for path in (resources.TEMPLATE_T1, resources.TEMPLATE_BRAIN))
    return Template(
        *(i.with_data(np.ascontiguousarray(i.data, np.float32) / 255) for i in (t1, brain))
    )
