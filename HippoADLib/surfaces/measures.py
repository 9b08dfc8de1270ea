"""Per-vertex measures that need no trained model."""

import numpy as np
from scipy.spatial import cKDTree

from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import MIRROR
from HippoADLib.surfaces.mesh import Mesh, dot, neighbour_mean, rigid_alignment

# Thicker than any hippocampus.
START_RADIUS_MM = 9.0
# Bumps lower than this do not stop a ball, or every voxel's step would read as thin.
ROUGHNESS_MM = 0.4


def thickness_mm(mesh: Mesh) -> Array:
    """At each vertex, the diameter of the largest ball inside the mesh that touches it there."""
    vertices, normals = mesh.vertices, mesh.normals
    tree, radii = cKDTree(vertices), np.full(len(vertices), START_RADIUS_MM)
    active = np.arange(len(vertices))
    for _ in range(8):
        centres = vertices[active] - radii[active, None] * normals[active]
        chord = vertices[active] - vertices[tree.query(centres, eps=0.02)[1]]
        depth = dot(chord, normals[active])
        through = dot(chord, chord) / np.maximum(2 * depth, 1e-9)
        smaller = (depth > ROUGHNESS_MM) & (through < radii[active] - 0.01)
        active = active[smaller]
        radii[active] = through[smaller]
    # The neighbours cap the odd ball that a bump let through.
    around = neighbour_mean(mesh.faces)
    return np.asarray(2 * np.minimum(radii, around @ radii))


def asymmetry_mm(left: Mesh, right: Mesh) -> Array:
    """How far the left surface lies outside the mirrored right one, after rigid alignment.

    The meshes correspond, so the value holds for vertex i of the left and, negated, of the right.
    """
    mirrored = right.moved(MIRROR)
    mirrored = mirrored.moved(rigid_alignment(mirrored.vertices, left.vertices))
    return dot(left.vertices - mirrored.vertices, (left.normals + mirrored.normals) / 2)
