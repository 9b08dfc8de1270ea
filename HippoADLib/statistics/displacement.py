"""How far a surface lies outside a mean shape, along the normal at each vertex.

Shapes are the template mesh as it was fitted, in the template's space, with the right mirrored.
"""

import numpy as np

from HippoADLib.imaging.image import Array, transform_points
from HippoADLib.surfaces.mesh import Mesh, dot, neighbour_mean, rigid_alignment, unit
from HippoADLib.surfaces.template_mesh import load_template_mesh

# A blur of about 3 mm. Folds differ from person to person, and without it they would hide a loss
# of tissue; with much more, a loss would look shallower than it is.
SMOOTHINGS = 24


def mean_shapes(shapes: Array) -> Array:
    """(sides, vertices, 3), of (people, sides, vertices, 3) once they are rigidly aligned."""
    return np.array(
        [
            np.mean([_aligned(shape, side.mean(0)) for shape in side], 0)
            for side in np.moveaxis(shapes, 1, 0).astype(float)
        ]
    )


def displacements_mm(shapes: Array, means: Array, head_size_factors: Array) -> Array:
    """(people, sides, vertices), smoothed, in each scan's own millimetres. Inward is negative.

    `shapes` are (people, sides, vertices, 3), and `means` (sides, vertices, 3).
    """
    faces = load_template_mesh().fine.faces
    references = [Mesh(mean, faces) for mean in means]
    found = np.array(
        [[_along_normals(*pair) for pair in zip(own, references, strict=True)] for own in shapes]
    )
    values, average = found.reshape(-1, found.shape[-1]).T, neighbour_mean(faces)
    for _ in range(SMOOTHINGS):
        values = average @ values
    return np.asarray(values.T.reshape(found.shape) / np.cbrt(head_size_factors)[:, None, None])


def _along_normals(shape: Array, mean: Mesh) -> Array:
    """Halfway between both normals, so that a vertex that has slid round a curve counts as 0."""
    own = Mesh(_aligned(shape.astype(float), mean.vertices), mean.faces)
    return dot(own.vertices - mean.vertices, unit(own.normals + mean.normals))


def _aligned(shape: Array, target: Array) -> Array:
    return transform_points(rigid_alignment(shape, target), shape)
