"""Simulated later visits: a real scan with a known loss planted in one hippocampus."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from HippoADLib.imaging.image import Array, Image, transform_points
from HippoADLib.imaging.resampling import resample, sample, upright_grid

# The first four are smooth warps. The last two turn the outer layer into fluid: all around, and
# only where it touches fluid already.
KINDS = ("scaled", "wide", "thinned", "local", "rim", "shore")
MARGIN_MM = 30
# Of white matter.
FLUID, NEAR_FLUID = 0.22, 0.5


@dataclass(frozen=True, eq=False)
class Planted:
    """`pull` (3, x, y, z) leads from a later place to the earlier one, in mm, on `fluid`'s grid.

    `fluid` is the share of each voxel that turns into fluid. `remaining` is that of the volume.
    """

    pull: Array
    fluid: Image
    remaining: float


def plant(scan: Image, label: Image, kind: str, loss: float) -> Planted:
    """`label` is one hippocampus, as a share of each voxel, in the scan's space."""
    inside = transform_points(label.affine, np.argwhere(label.data > 0.5))
    grid = upright_grid(np.array([inside.min(0) - MARGIN_MM, inside.max(0) + MARGIN_MM]), 1.0)
    mask = resample(label, grid).data > 0.5
    nothing = np.zeros((3, *grid.shape))
    if kind in ("rim", "shore"):
        edge = mask & ~ndimage.binary_erosion(mask)
        if kind == "shore":
            values = resample(scan, grid).data
            white = np.percentile(values[ndimage.binary_dilation(mask, iterations=6)], 90)
            edge &= ndimage.minimum_filter(values, 3) < NEAR_FLUID * white
        fluid = edge * min(1.0, loss * mask.sum() / edge.sum())
        return Planted(nothing, Image(fluid, grid.affine), 1 - fluid.sum() / mask.sum())

    pull = _pattern(kind, mask, np.moveaxis(grid.points() - inside.mean(0), -1, 0))
    pull *= loss / np.sum([np.gradient(pull[axis], axis=axis) for axis in range(3)], 0)[mask].mean()
    soft = ndimage.gaussian_filter(mask.astype(float), 0.7)
    remaining = ndimage.map_coordinates(soft, np.indices(grid.shape) + pull).sum() / soft.sum()
    return Planted(pull, Image(nothing[0], grid.affine), float(remaining))


def later_visit(
    scan: Image, planted: Planted, random: np.random.Generator, noise: float = 0.0, order: int = 1
) -> Image:
    """With the head turned by about 7 degrees, and the intensity scaled.

    `noise` is a share of white matter's intensity, and `order` that of the interpolation.
    """
    grid, data = planted.fluid.grid, scan.data.astype(np.float32)
    white = np.percentile(resample(scan, grid).data, 90)
    window = scan.grid.window_around(grid.corners())
    share = resample(_spread(planted.fluid, scan), scan.grid.cropped(window)).data
    data[window] += share * (np.minimum(data[window], FLUID * white) - data[window])

    centre, turn = grid.corners().mean(0), np.eye(4)
    turn[:3, :3] = Rotation.from_rotvec(random.normal(0, 4, 3), degrees=True).as_matrix()
    turn[:3, 3] = centre - turn[:3, :3] @ centre + random.normal(0, 2, 3)
    earlier, turned = scan.with_data(data), scan.grid.moved(turn)
    later = resample(earlier, turned, order).data
    window = turned.window_around(grid.corners())
    points = turned.cropped(window).points().reshape(-1, 3)
    pulls = [sample(Image(along, grid.affine), points) for along in planted.pull]
    near = earlier.cropped(scan.grid.window_around(points, margin=6))
    later[window] = sample(near, points + np.transpose(pulls), order).reshape(later[window].shape)
    if noise:
        later += noise * white * random.standard_normal(later.shape, np.float32) * (later > 0)
    return scan.with_data(later.clip(0) * np.float32(random.uniform(0.7, 1.4)))


def _pattern(kind: str, mask: Array, from_centre: Array) -> Array:
    def bell(distance_mm: Array, width_mm: float) -> Array:
        return np.asarray(np.exp(-((distance_mm / width_mm) ** 2) / 2))

    if kind == "scaled":
        return np.asarray(from_centre * bell(ndimage.distance_transform_edt(~mask), 4))
    if kind == "wide":
        return np.asarray(from_centre * bell(np.linalg.norm(from_centre, axis=0), 10))
    outward = -np.array(np.gradient(ndimage.gaussian_filter(mask.astype(float), 2)))
    if kind == "thinned":
        return outward
    from_head = from_centre - np.reshape([0, 8, -3], (3, 1, 1, 1))
    return np.asarray(outward * bell(np.linalg.norm(from_head, axis=0), 9))


def _spread(fluid: Image, scan: Image) -> Image:
    """So that coarse voxels do not miss a thin layer."""
    width = np.sqrt(max(scan.grid.spacing_mm.max() ** 2 - 1, 0) / 8)
    return fluid.with_data(ndimage.gaussian_filter(fluid.data, width))
