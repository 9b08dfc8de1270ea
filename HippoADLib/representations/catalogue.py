"""The table of representations, and building a recipe's input from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import Side
from HippoADLib.representations import boxes, shapes
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject

MIN_BOX_COVERAGE = 0.99


@dataclass(frozen=True)
class Representation:
    """`in_box` ones are images on the recipe's box; the others are points on the surface."""

    build: Callable[[Subject, Side, Recipe], Array]
    in_box: bool
    uses_outline: bool = True
    uses_topology: bool = False


REPRESENTATIONS = {
    "mesh": Representation(shapes.mesh, in_box=False, uses_topology=True),
    "pointcloud": Representation(shapes.point_cloud, in_box=False),
    "mask": Representation(boxes.mask, in_box=True),
    "texture": Representation(boxes.texture, in_box=True),
    "roi": Representation(boxes.roi, in_box=True, uses_outline=False),
}


def with_provenance(recipe: Recipe, subject: Subject) -> Recipe:
    """The recipe with this subject's segmentation source and topology, where they matter."""
    kind = REPRESENTATIONS[recipe.representation]
    sides = recipe.sides if kind.uses_topology else ()
    return replace(
        recipe,
        segmentation_source=subject.segmentation.source if kind.uses_outline else None,
        mesh_topologies=tuple(subject.outline(side).topology for side in sides),
    )


def build_input(subject: Subject, recipe: Recipe, any_source: bool = False) -> Array:
    """(sides, ...): what a network reads, in training and in prediction alike."""
    kind, found = REPRESENTATIONS[recipe.representation], with_provenance(recipe, subject)
    wanted = recipe.segmentation_source
    if wanted and wanted != found.segmentation_source and not any_source:
        raise RefusalError(
            f"the model learned from {wanted} outlines, and these are "
            f"{found.segmentation_source} ones, whose boundary differs",
            f"Use {wanted} outlines, or insist with --any-source",
        )
    if recipe.mesh_topologies and recipe.mesh_topologies != found.mesh_topologies:
        raise RefusalError(
            "the mesh's vertices do not correspond to those that the model learned from",
            f"Use {wanted} meshes",
        )
    if kind.in_box and any(
        subject.scan.covers(recipe.box.grid(side)).mean() < MIN_BOX_COVERAGE
        for side in recipe.sides
    ):
        raise RefusalError(
            "the scan does not cover the model's box", "Use a scan of the whole brain"
        )
    return np.stack([kind.build(subject, side, recipe) for side in recipe.sides])
