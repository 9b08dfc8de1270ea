"""Mesh and point cloud: (n, 3) points, centred and scaled, the right mirrored."""

import numpy as np

from HippoADLib.imaging.image import Array, Image, transform_points
from HippoADLib.imaging.template import Side, to_left
from HippoADLib.representations.recipe import PAPER_BOX, Recipe
from HippoADLib.representations.subject import Subject
from HippoADLib.surfaces.contour import laplacian_smoothed, marching_cubes


def mesh(subject: Subject, side: Side, recipe: Recipe) -> Array:
    return _scaled(mesh_points(subject, side, recipe), side, recipe)


def mesh_points(subject: Subject, side: Side, _recipe: Recipe) -> Array:
    return subject.whole_outline(side).mesh.vertices


def point_cloud(subject: Subject, side: Side, recipe: Recipe) -> Array:
    return _scaled(drawn_points(subject, side, recipe), side, recipe)


def drawn_points(subject: Subject, side: Side, recipe: Recipe) -> Array:
    """Vertices drawn with the recipe's seed; one is drawn twice only if there are too few."""
    outline = subject.whole_outline(side)
    if recipe.surface == "mesh":
        vertices = outline.mesh.vertices
    else:
        # On the box's grid, so that the draw does not depend on how the label was stored.
        grid = PAPER_BOX.grid(side)
        vertices = laplacian_smoothed(
            marching_cubes(Image(outline.mask(grid), grid.affine))
        ).vertices
    order = np.random.default_rng(recipe.seed).permutation(len(vertices))
    return np.asarray(vertices[np.resize(order, recipe.point_count)])


def _scaled(points: Array, side: Side, recipe: Recipe) -> Array:
    centred = transform_points(to_left(side), points - points.mean(0))
    radius = (
        np.linalg.norm(centred, axis=1).max()
        if recipe.scaling == "paper"
        else recipe.shape_scale_mm
    )
    return np.asarray(centred / radius, np.float32)
