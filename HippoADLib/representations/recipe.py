"""Everything that decides a network's input. A model stores it, and prediction follows it."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER
from HippoADLib.imaging.template import SIDES, Box, Side

# The paper's 64³ voxels, centred on (-27.5, -24.5, -14.5) mm.
PAPER_BOX = Box(corner_mm=(-59, -56, -46), shape=(64, 64, 64))


@dataclass(frozen=True)
class Recipe:
    """`scaling` "paper" is minimum to maximum for images and the unit sphere for shapes.

    "default" is robust percentiles for images, and `shape_scale_mm` for shapes, which keeps size.
    `surface` is what a point cloud is drawn from. Training fills in `segmentation_source` and
    `mesh_topologies` (one for each side) where the representation depends on them. `segmenter` is
    the version of the built-in one that the study ran with.
    """

    representation: str = "roi"
    sides: tuple[Side, ...] = SIDES
    box: Box = PAPER_BOX
    scaling: Literal["default", "paper"] = "default"
    shape_scale_mm: float = 30.0
    surface: Literal["mesh", "marching-cubes"] = "mesh"
    point_count: int = 1024
    seed: int = 0
    segmentation_source: str | None = None
    mesh_topologies: tuple[str, ...] = ()
    segmenter: int = NEWEST_SEGMENTER

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Recipe":
        sizes = {name: tuple(stored["box"][name]) for name in ("corner_mm", "shape")}
        box = Box(**{**stored["box"], **sizes})
        tuples = {name: tuple(stored[name]) for name in ("sides", "mesh_topologies")}
        return cls(**{**stored, **tuples, "box": box})
