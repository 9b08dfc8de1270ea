"""Finding faces that fold over or pass through others."""

import numpy as np
from scipy.spatial import cKDTree

from HippoADLib.imaging.image import Array
from HippoADLib.surfaces.mesh import Mesh, dot, half_edges, unit

# Neighbouring faces that meet at more than this are a crease that no hippocampus has.
MAX_CREASE_DEGREES = 85.0


def defective_faces(mesh: Mesh, among: Array | None = None) -> Array:
    """The indices of the faces that are flipped, sharply creased or crossed by another.

    Crossings, which are slow to find, are sought only `among` some faces if those are given.
    """
    normals = unit(mesh.face_vectors)
    start, end, _ = half_edges(mesh.faces).T
    by_edge = np.argsort(np.minimum(start, end) * len(mesh.vertices) + np.maximum(start, end))
    pairs = by_edge.reshape(-1, 2) % len(mesh.faces)
    creased = dot(normals[pairs[:, 0]], normals[pairs[:, 1]]) < np.cos(
        np.radians(MAX_CREASE_DEGREES)
    )
    among = np.arange(len(mesh.faces)) if among is None else among
    crossing = _crossing_pairs(mesh.vertices[mesh.faces[among]], normals[among])
    return np.union1d(pairs[creased], among[crossing])


def _crossing_pairs(corners: Array, normals: Array) -> Array:
    centres = corners.mean(1)
    radii = np.linalg.norm(corners - centres[:, None], axis=2).max(1)
    a, b = _nearby_pairs(centres, radii)
    # Faces that are close and point the same way are neighbours on one sheet.
    opposed = dot(normals.take(a, 0), normals.take(b, 0)) < 0.5
    a, b = a[opposed], b[opposed]
    near = np.linalg.norm(centres[a] - centres[b], axis=1) < radii[a] + radii[b]
    a, b = a[near], b[near]
    crossing = _pierces(corners[a], corners[b]) | _pierces(corners[b], corners[a])
    return np.concatenate([a[crossing], b[crossing]])


def _nearby_pairs(centres: Array, radii: Array) -> tuple[Array, Array]:
    """All pairs of balls that may touch. The few large ones get a wider search of their own."""
    tree, usual = cKDTree(centres, balanced_tree=False), np.percentile(radii, 95)
    large = np.flatnonzero(radii > usual)
    a, b = tree.query_pairs(2 * usual, output_type="ndarray").T
    wide = cKDTree(centres[large]).sparse_distance_matrix(
        tree, 2 * radii.max(), output_type="ndarray"
    )
    return np.concatenate([a, large[wide["i"]]]), np.concatenate([b, wide["j"]])


def _pierces(first: Array, second: Array) -> Array:
    """Whether an edge of each (n, 3, 3) triangle passes through the inside of its partner."""
    along = np.roll(first, -1, axis=1) - first
    side_u, side_v = (second[:, [corner]] - second[:, [0]] for corner in (1, 2))
    offset = first - second[:, [0]]
    p, q = np.cross(along, side_v), np.cross(offset, side_u)
    determinant = dot(p, side_u)
    scale = 1 / np.where(np.abs(determinant) < 1e-12, np.inf, determinant)
    u, v, t = dot(p, offset) * scale, dot(q, along) * scale, dot(q, side_v) * scale
    # Strictly inside, since faces that share a corner touch there.
    return np.asarray((np.min([u, v, 1 - u - v, t, 1 - t], axis=0) > 1e-6).any(1))
