"""Choosing the vertices that best keep a mesh's shape, by quadric error (Garland and Heckbert).

VTK's decimation moves the vertices, and pooling needs a subset of them.
"""

import heapq

import numpy as np

from HippoADLib.imaging.image import Array
from HippoADLib.surfaces.mesh import Mesh, dot, sum_by, unit


def decimate(mesh: Mesh, count: int) -> tuple[Array, Mesh]:
    """The `count` kept vertices, in order, and the closed mesh that they form."""
    points = np.c_[mesh.vertices, np.ones(len(mesh.vertices))]
    squares = (points[:, :, None] * points[:, None]).reshape(-1, 16)
    quadrics, faces = _quadrics(mesh), mesh.faces.tolist()
    around: dict[int, set[int]] = {vertex: set() for vertex in range(len(points))}
    for index, face in enumerate(faces):
        for vertex in face:
            around[vertex].add(index)

    def neighbours(vertex: int) -> set[int]:
        return {other for index in around[vertex] for other in faces[index]} - {vertex}

    def cost(gone: int, kept: int) -> float:
        return float((quadrics[gone] + quadrics[kept]) @ squares[kept])

    def collapse(gone: int, kept: int) -> None:
        for index in around.pop(gone):
            if kept in faces[index]:
                for vertex in set(faces[index]) - {gone}:
                    around[vertex].remove(index)
            else:
                faces[index][faces[index].index(gone)] = kept
                around[kept].add(index)
        quadrics[kept] += quadrics[gone]

    queue: list[tuple[float, int, int]] = []
    while len(around) > count:
        if not queue:
            queue = sorted((cost(a, b), a, b) for a in around for b in neighbours(a))
        price, gone, kept = heapq.heappop(queue)
        if gone not in around or kept not in around or price != cost(gone, kept):
            continue
        # With a third shared neighbour, the collapse would pinch the surface.
        if len(neighbours(gone) & neighbours(kept)) == 2:
            collapse(gone, kept)
            for other in neighbours(kept):
                heapq.heappush(queue, (cost(other, kept), other, kept))
                heapq.heappush(queue, (cost(kept, other), kept, other))
    chosen = np.array(sorted(around))
    left = np.array([faces[index] for index in sorted(set().union(*around.values()))])
    return chosen, Mesh(mesh.vertices[chosen], np.searchsorted(chosen, left))


def _quadrics(mesh: Mesh) -> Array:
    """(n, 16): for each vertex, the sum of the squared distances to its faces' planes."""
    normals = unit(mesh.face_vectors)
    planes = np.c_[normals, -dot(normals, mesh.vertices[mesh.faces[:, 0]])]
    each = (planes[:, :, None] * planes[:, None]).reshape(-1, 16)
    return sum_by(mesh.faces.ravel(), each.repeat(3, axis=0), len(mesh.vertices))
