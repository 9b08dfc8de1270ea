"""Building what a network reads, by the table in `catalogue/representations.py`."""

from dataclasses import replace
from pkgutil import resolve_name

import numpy as np

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import Side
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject

MIN_BOX_COVERAGE = 0.99


def build_side(subject: Subject, side: Side, recipe: Recipe) -> Array:
    return _call(REPRESENTATIONS[recipe.representation].build, subject, side, recipe)


def _call(function: str, subject: Subject, side: Side, recipe: Recipe) -> Array:
    array: Array = resolve_name(f"{__package__}.{function}")(subject, side, recipe)
    return array


def with_provenance(recipe: Recipe, subject: Subject) -> Recipe:
    """The recipe with this subject's segmentation source and topology, where they matter."""
    kind = REPRESENTATIONS[recipe.representation]
    sides = recipe.sides if kind.uses_topology else ()
    segmenter = subject.segmentation.segmenter if kind.uses_outline else None
    return replace(
        recipe,
        segmenter=segmenter or recipe.segmenter,
        segmentation_source=subject.segmentation.source if kind.uses_outline else None,
        mesh_topologies=tuple(subject.outline(side).topology for side in sides),
    )


def check_provenance(recipe: Recipe, found: Recipe, any_source: bool = False) -> None:
    """That a subject's outlines are of the kind that the recipe's model learned from."""
    wanted = recipe.segmentation_source
    if wanted and wanted != found.segmentation_source and not any_source:
        raise RefusalError(
            f"the model learns from {wanted} outlines, and these are "
            f"{found.segmentation_source} ones, whose boundary differs",
            f"Use {wanted} outlines or, with a finished model, insist with --any-source",
        )
    if wanted and recipe.segmenter != found.segmenter and not any_source:
        raise RefusalError(
            f"the model learns from the outlines of segmenter {recipe.segmenter}, and these were "
            f"made from those of segmenter {found.segmenter}",
            f"Correct an outline of segmenter {recipe.segmenter}, or insist with --any-source",
        )
    if recipe.mesh_topologies and recipe.mesh_topologies != found.mesh_topologies:
        raise RefusalError(
            "the mesh's vertices do not correspond to those that the model learns from",
            f"Use {wanted} meshes",
        )


def build_input(subject: Subject, recipe: Recipe, any_source: bool = False) -> Array:
    """(sides, ...): what a network reads, in training and in prediction alike."""
    kind = REPRESENTATIONS[recipe.representation]
    check_provenance(recipe, with_provenance(recipe, subject), any_source)
    if not kind.points and any(
        subject.scan.covers(recipe.box.grid(side)).mean() < MIN_BOX_COVERAGE
        for side in recipe.sides
    ):
        raise RefusalError(
            "the scan does not cover the model's box", "Use a scan of the whole brain"
        )
    sides = [build_side(subject, side, recipe) for side in recipe.sides]
    if sides[0].shape != sides[-1].shape:
        raise RefusalError("the two meshes differ in size", "Use one side, with --sides")
    return np.stack(sides)


def template_vertices(subject: Subject, recipe: Recipe) -> Array:
    """(sides, points): the template's vertex at each point of a shape. Empty for the others."""
    points = REPRESENTATIONS[recipe.representation].points
    if not points:
        return np.zeros(0, np.int16)
    found = [
        subject.outline(s).nearest_vertices(_call(points, subject, s, recipe)) for s in recipe.sides
    ]
    return np.array(found, np.int16)
