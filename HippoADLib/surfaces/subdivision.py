"""Butterfly subdivision, in its modified form with special weights at irregular vertices."""

from functools import cache

import numpy as np
from scipy import sparse

from HippoADLib.imaging.image import Array
from HippoADLib.surfaces.mesh import half_edges, ring_around

REGULAR = 6


def butterfly(faces: Array) -> tuple[sparse.csr_array, Array]:
    """The matrix from a closed mesh's vertices to the finer mesh's, and the finer faces.

    The old vertices stay where they are and come first. As a matrix, the scheme is computed once
    for a topology, and a fit can solve for the coarse vertices while it measures the fine ones.
    """
    following = {(a, b): c for a, b, c in half_edges(faces).tolist()}
    count = int(faces.max()) + 1
    edges = sorted(edge for edge in following if edge[0] < edge[1])
    entries = [(vertex, vertex, 1.0) for vertex in range(count)]
    middle = {}
    for row, (a, b) in enumerate(edges, count):
        middle[a, b] = middle[b, a] = row
        entries += [(row, vertex, weight) for vertex, weight in _stencil(a, b, following)]

    finer = []
    for a, b, c in faces.tolist():
        ab, bc, ca = middle[a, b], middle[b, c], middle[c, a]
        finer += [(a, ab, ca), (b, bc, ab), (c, ca, bc), (ab, bc, ca)]
    rows, columns, weights = zip(*entries, strict=True)
    return sparse.csr_array((weights, (rows, columns))), np.array(finer)


def _stencil(a: int, b: int, following: dict[tuple[int, int], int]) -> list[tuple[int, float]]:
    rings = {a: ring_around(a, b, following), b: ring_around(b, a, following)}
    irregular = [end for end, ring in rings.items() if len(ring) != REGULAR]
    if not irregular:
        weights = (1 / 2, 1 / 16, -1 / 16, 0, -1 / 16, 1 / 16)
        return [pair for ring in rings.values() for pair in zip(ring, weights, strict=True)]
    return [
        (vertex, weight / len(irregular))
        for end in irregular
        for vertex, weight in zip(
            (end, *rings[end]), (3 / 4, *_weights(len(rings[end]))), strict=True
        )
    ]


@cache
def _weights(valence: int) -> list[float]:
    if valence == 3:
        return [5 / 12, -1 / 12, -1 / 12]
    if valence == 4:
        return [3 / 8, 0, -1 / 8, 0]
    angles = 2 * np.pi * np.arange(valence) / valence
    return [float(each) for each in (1 / 4 + np.cos(angles) + np.cos(2 * angles) / 2) / valence]
