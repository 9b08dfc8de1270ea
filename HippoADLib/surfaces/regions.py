"""Parts along the hippocampus, and zones around it, by which a place on its surface is named."""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from HippoADLib import resources
from HippoADLib.execution.threads import computed_once
from HippoADLib.imaging.image import Array, Image, transform_points
from HippoADLib.surfaces.template_mesh import PARTS, load_template_mesh

# Shares of the template's length, from the front.
HEAD_END, BODY_END = 0.40, 0.78
ZONES = ("subiculum", "CA1", "CA2-3")
# A voxel this near to the border of two parts, as a share of the length, is split between them.
BORDER_WIDTH = 0.025


def long_axis(vertices: Array) -> Array:
    """The unit vector from the head to the tail."""
    axis = np.linalg.eigh(np.cov(vertices.T))[1][:, -1]
    return np.asarray(axis * -np.sign(axis[1]))


def position_along(vertices: Array) -> Array:
    """Each vertex's, from 0 at the front of the head to 1 at the end of the tail."""
    along = vertices @ long_axis(vertices)
    return np.asarray((along - along.min()) / np.ptp(along))


def part_shares(share: Image, posed: Array) -> Array:
    """How an outline's volume divides into `PARTS`. `posed` is the coarse template laid on it."""
    along = _template_positions()[: len(posed)]
    *slope, offset = np.linalg.lstsq(np.c_[posed, np.ones(len(posed))], along, rcond=None)[0]
    voxels = np.argwhere(share.data > 0)
    positions = transform_points(share.affine, voxels) @ slope + offset
    weights = share.data[tuple(voxels.T)]
    beyond = [
        np.average(np.clip((positions - end) / BORDER_WIDTH + 0.5, 0, 1), weights=weights)
        for end in (HEAD_END, BODY_END)
    ]
    return -np.diff([1, *beyond, 0])


@cache
def vertex_zones() -> Array:
    """For each vertex of the template mesh, its index in `ZONES`."""
    return load_file(resources.TEMPLATE_ZONES)["zone"]


def place_of(vertex: int) -> dict[str, str]:
    return {"part": PARTS[load_template_mesh().part[vertex]], "zone": ZONES[vertex_zones()[vertex]]}


@computed_once
def _template_positions() -> Array:
    return position_along(load_template_mesh().fine.vertices)
