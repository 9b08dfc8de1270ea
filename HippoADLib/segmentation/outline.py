"""The outline of one hippocampus, whichever tool drew it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from HippoADLib.imaging.image import Array, Grid, Image, transform_points
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import Side, to_left
from HippoADLib.segmentation.cleaning import main_piece
from HippoADLib.surfaces.fitting import Pose, fit_template, pose_template
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.regions import part_shares
from HippoADLib.surfaces.template_mesh import TOPOLOGY

# FreeSurfer's numbers, which FIRST, FastSurfer and SynthSeg share.
LABELS: dict[Side, int] = {"left": 17, "right": 53}


@dataclass(frozen=True)
class Certainty:
    """What the network thinks of its own outline. Stray pieces count against both.

    `confidence` is the Dice that it expects. `edge_mm` is the mean width of its soft edge, which,
    unlike a Dice, does not get worse as a hippocampus shrinks.

    From segmenter 2 on, the network has learned how far off it is. `error_mm` is the mean distance
    that it expects between its surface and the true one, and `error_percent` the voxels that it
    expects to be wrong, against the volume.
    """

    confidence: float
    edge_mm: float
    error_mm: float | None = None
    error_percent: float | None = None


@dataclass(frozen=True, eq=False)
class Outline:
    """`share` is how much of each voxel is hippocampus, on any grid, in the template's space.

    `certainty` is the network's own; `own_mesh` is the tool's own, in the template's space too.
    `kept` is the share of a label that is left once its islands are dropped. `horn` is the share of
    each voxel that is temporal horn, which segmenter 1 and other tools do not outline.
    """

    side: Side
    share: Image
    certainty: Certainty | None = None
    own_mesh: Mesh | None = None
    kept: float = 1.0
    horn: Image | None = None

    @classmethod
    def from_mask(cls, side: Side, mask: Image, own_mesh: Mesh | None = None) -> "Outline":
        share = main_piece(mask)
        kept = share.data.sum(dtype=float) / max(np.count_nonzero(mask.data), 1)
        return cls(side, share, own_mesh=own_mesh, kept=float(kept))

    @property
    def template_mm3(self) -> float:
        """The volume after registration, which is the volume normalised for head size."""
        return float(self.share.data.sum(dtype=float)) * self.share.grid.voxel_mm3

    @property
    def horn_template_mm3(self) -> float | None:
        if self.horn is None:
            return None
        return float(self.horn.data.sum(dtype=float)) * self.horn.grid.voxel_mm3

    @cached_property
    def pose(self) -> Pose:
        return pose_template(self.share.moved(to_left(self.side)))

    @cached_property
    def part_shares(self) -> Array:
        """Of the head, the body and the tail. They add up to 1."""
        return part_shares(self.share.moved(to_left(self.side)), self.pose.vertices)

    @cached_property
    def fitted(self) -> Mesh:
        """The template mesh on this outline. The right is fitted mirrored, and mirrored back."""
        return fit_template(self.pose).moved(to_left(self.side))

    @property
    def mesh(self) -> Mesh:
        return self.own_mesh or self.fitted

    @property
    def topology(self) -> str:
        """Meshes with the same name have corresponding vertices."""
        if self.own_mesh is None:
            return TOPOLOGY
        faces = np.sort(self.own_mesh.faces, axis=1).astype("<i4")
        return f"first-{len(self.own_mesh.vertices)}-{zlib.crc32(faces.tobytes()):08x}"

    @cached_property
    def points(self) -> Array:
        """(n, 3): the centres of the voxels inside."""
        return transform_points(self.share.affine, np.argwhere(self.share.data > 0.5))

    def nearest_vertices(self, points: Array) -> Array:
        """Of the fitted template, for (n, 3) points."""
        return np.asarray(cKDTree(self.fitted.vertices).query(points)[1])

    def mask(self, grid: Grid, keep_volume: bool = False) -> Array:
        """Which voxels of a grid in the template's space are inside.

        Cutting a soft prediction at one half loses about 3% of it. With `keep_volume`, on a grid
        that holds the whole outline, the cut is made where the voxels add up to its volume.
        """
        mask = np.zeros(grid.shape, bool, order="F")
        window = grid.window_around(self.share.grid.corners())
        shares, level = resample(self.share, grid.cropped(window)).data, 0.5
        if keep_volume and self.certainty:
            inside = min(self.template_mm3 / grid.voxel_mm3 / shares.size, 1)
            level = float(np.clip(np.quantile(shares, 1 - inside), 0.35, 0.65))
        mask[window] = shares > level
        return mask


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Another tool's file may hold one side only. `source` names the tool.

    `corrected` outlines are that tool's, edited by hand. `segmenter` is the version of the
    built-in one, if that drew them.
    """

    source: str
    outlines: Mapping[Side, Outline]
    corrected: bool = False
    segmenter: int | None = None

    def label_map(self, grid: Grid, to_template: Array) -> Image:
        labels = np.zeros(grid.shape, np.uint8, order="F")
        for side, outline in self.outlines.items():
            labels[outline.mask(grid.moved(to_template), keep_volume=True)] = LABELS[side]
        return Image(labels, grid.affine)
