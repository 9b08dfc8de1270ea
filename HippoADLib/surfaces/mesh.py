"""A closed triangle mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from HippoADLib.imaging.image import Array, transform_points


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.sqrt(dot(vectors, vectors))[..., None] + 1e-12))


def dot(a: Array, b: Array) -> Array:
    """The scalar products along the last axis."""
    return np.asarray(np.einsum("...i,...i->...", a, b))


def sum_by(indices: Array, vectors: Array, count: int) -> Array:
    """(count, columns): the sum of the rows of `vectors` that have each index."""
    return np.stack([np.bincount(indices, column, count) for column in vectors.T], 1)


@dataclass(frozen=True, eq=False)
class Mesh:
    """`vertices` (n, 3) in millimetres; `faces` (m, 3) run anticlockwise as seen from outside."""

    vertices: Array
    faces: Array

    def moved(self, transform: Array) -> "Mesh":
        """Under a mirroring transform the faces are turned, so that they still face outward."""
        faces = self.faces if np.linalg.det(transform[:3, :3]) > 0 else self.faces[:, ::-1]
        return Mesh(transform_points(transform, self.vertices), faces)

    def facing_outward(self) -> "Mesh":
        return self if self.volume_mm3 > 0 else Mesh(self.vertices, self.faces[:, ::-1])

    @cached_property
    def face_vectors(self) -> Array:
        """(m, 3): each face's normal times its area."""
        a, b, c = (self.vertices.take(corner, 0) for corner in self.faces.T)
        (u, v, w), (x, y, z) = (b - a).T, (c - a).T  # np.cross takes three times as long
        return np.asarray(np.stack([v * z - w * y, w * x - u * z, u * y - v * x], 1) / 2)

    @cached_property
    def normals(self) -> Array:
        """(n, 3): the outward unit normal at each vertex."""
        at_corners = self.face_vectors.repeat(3, axis=0)
        return unit(sum_by(self.faces.ravel(), at_corners, len(self.vertices)))

    @property
    def volume_mm3(self) -> float:
        corners = self.vertices[self.faces[:, 0]] - self.vertices.mean(0)
        return float(dot(corners, self.face_vectors).sum() / 3)


def half_edges(faces: Array) -> Array:
    """(3 m, 3): each face's three directed edges, as start, end and the corner opposite."""
    return np.concatenate([np.roll(faces, -shift, axis=1) for shift in range(3)])


def ring_around(centre: int, first: int, following: dict[tuple[int, int], int]) -> list[int]:
    """A vertex's neighbours in turn. `following` gives the corner opposite each half edge."""
    ring = [first]
    while (vertex := following[centre, ring[-1]]) != first:
        ring.append(vertex)
    return ring


def is_closed(faces: Array) -> bool:
    """Whether every edge has one face on each side, both running the same way round."""
    edges = {(a, b) for a, b, _ in half_edges(faces).tolist()}
    return len(edges) == 3 * len(faces) and all((b, a) in edges for a, b in edges)


def neighbour_mean(faces: Array) -> sparse.csr_array:
    """The (n, n) matrix that gives each vertex of a closed mesh the mean of its neighbours."""
    start, end, _ = half_edges(faces).T
    return sparse.csr_array((1 / np.bincount(start)[start], (start, end)))


def rigid_alignment(source: Array, target: Array) -> Array:
    """The (4, 4) turn and shift that best carries (n, 3) points onto their partners."""
    left, _, right = np.linalg.svd((target - target.mean(0)).T @ (source - source.mean(0)))
    matrix = np.eye(4)
    matrix[:3, :3] = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    matrix[:3, 3] = target.mean(0) - matrix[:3, :3] @ source.mean(0)
    return matrix
