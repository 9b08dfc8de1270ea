"""The spiral of vertices around each vertex of a closed mesh."""

import numpy as np

from HippoADLib.imaging.image import Array
from HippoADLib.surfaces.mesh import half_edges, ring_around


def spirals(faces: Array, length: int) -> Array:
    """(vertices, length): each vertex, its neighbours in turn, and then theirs."""
    following = {(a, b): c for a, b, c in half_edges(faces).tolist()}
    first = dict(sorted(following, reverse=True))  # each vertex's neighbour of the lowest number
    found = []
    for centre in range(len(first)):
        spiral = [centre, *ring_around(centre, first[centre], following)]
        for inner in spiral[1:]:
            if len(spiral) >= length:
                break
            spiral += [v for v in ring_around(inner, centre, following) if v not in spiral]
        found.append(np.resize(spiral, length))
    return np.array(found)
