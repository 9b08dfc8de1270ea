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
# A ball reaches the vertices that are this near to it.
REACH_MM = 0.6


def thickness_mm(mesh: Mesh) -> Array:
    """At each vertex, the diameter of the largest ball inside the mesh that reaches it."""
    centres, radii = _inner_balls(mesh)
    largest_first = np.argsort(-radii)
    centres, radii = centres[largest_first] - mesh.vertices.mean(0), radii[largest_first]
    points = mesh.vertices - mesh.vertices.mean(0)
    # The squared distance within the squared reach, as one matrix product.
    slack = (radii + REACH_MM) ** 2 - dot(centres, centres)
    of_points = np.c_[2 * points, -dot(points, points), np.ones(len(points))].astype(np.float32)
    reached = of_points @ np.c_[centres, np.ones(len(radii)), slack].astype(np.float32).T >= 0
    first = reached.argmax(1)
    thickness = np.where(reached[np.arange(len(first)), first], 2 * radii[first], 0)
    return np.asarray(neighbour_mean(mesh.faces) @ thickness)


def _inner_balls(mesh: Mesh) -> tuple[Array, Array]:
    """A ball under every second vertex, shrunk along its normal until no other vertex is inside."""
    vertices, normals, tree = mesh.vertices[::2], mesh.normals[::2], cKDTree(mesh.vertices)
    depths, active = np.full(len(vertices), START_RADIUS_MM), np.arange(len(vertices))
    for _ in range(8):
        centres = vertices[active] - depths[active, None] * normals[active]
        chord = vertices[active] - mesh.vertices[tree.query(centres, eps=0.02)[1]]
        below = dot(chord, normals[active])
        through = dot(chord, chord) / np.maximum(2 * below, 1e-9)
        smaller = (below > ROUGHNESS_MM) & (through < depths[active] - 0.01)
        active = active[smaller]
        depths[active] = through[smaller]
    centres = vertices - depths[:, None] * normals
    radii, nearest = tree.query(centres)
    inside = dot(mesh.vertices[nearest] - centres, mesh.normals[nearest]) > 0
    return centres[inside], radii[inside]


def asymmetry_mm(left: Mesh, right: Mesh) -> Array:
    """How far the left surface lies outside the mirrored right one, after rigid alignment.

    The meshes correspond, so the value holds for vertex i of the left and, negated, of the right.
    """
    mirrored = right.moved(MIRROR)
    mirrored = mirrored.moved(rigid_alignment(mirrored.vertices, left.vertices))
    return dot(left.vertices - mirrored.vertices, (left.normals + mirrored.normals) / 2)
