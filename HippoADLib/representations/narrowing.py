"""Narrowing the box to what a cohort of aligned images covers, as slabs cover only a part."""

import math
from collections.abc import Sequence

import numpy as np

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Grid, transform_points, window_of
from HippoADLib.imaging.template import Box, Side
from HippoADLib.representations.recipe import Recipe
from HippoADLib.surfaces.template_mesh import PARTS, load_template_mesh

# A few cropped scans must not narrow everyone's box. They are refused in their turn.
MIN_SHARE_OF_SCANS = 0.75
MIN_VOXELS_ACROSS = 4
# Shares of the surface: of all of it for a box to count as whole, and of a part for it to be named.
WHOLE_SHARE, SEEN_SHARE = 0.99, 0.1


def narrowed(box: Box, views: Sequence[Grid], sides: Sequence[Side]) -> Box:
    """The box as it is if the fields of view hold it, or else its covered part, at 1 mm if it can.

    The face that is least covered is taken off until all that is left is covered.
    """
    if _covered(box, views, sides).all():
        return box
    fine = Box(box.corner_mm, tuple(int((n - 1) * box.voxel_mm) + 1 for n in box.shape))
    part = _covered_part(fine, views, sides)
    return (
        part if math.prod(part.shape) <= math.prod(box.shape) else _covered_part(box, views, sides)
    )


def size_of(box: Box) -> str:
    return " by ".join(f"{count * box.voxel_mm:g}" for count in box.shape) + " mm"


def partial_box_sentence(recipe: Recipe) -> str:
    """What a reader must know if the recipe's box cuts the template's hippocampus, or else ""."""
    template, grid = load_template_mesh(), recipe.box.grid("left")
    inside = grid.contains(template.fine.vertices)
    if REPRESENTATIONS[recipe.representation].points or inside.mean() >= WHOLE_SHARE:
        return ""
    parts = [name for n, name in enumerate(PARTS) if inside[template.part == n].mean() > SEEN_SHARE]
    where = f", in the {' and '.join(parts)}" if parts else ""
    return (
        f"The box is narrowed to {size_of(recipe.box)} and holds only {inside.mean():.0%} of the "
        f"hippocampal surface{where}. Each figure, the volume's too, is of that part alone."
    )


def _covered(box: Box, views: Sequence[Grid], sides: Sequence[Side]) -> np.ndarray:
    points = np.stack([box.grid(side).points() for side in sides])
    shares = np.mean([view.contains(points).all(0) for view in views], 0)
    return np.asarray(shares >= MIN_SHARE_OF_SCANS)


def _covered_part(box: Box, views: Sequence[Grid], sides: Sequence[Side]) -> Box:
    covered = _covered(box, views, sides)
    window = list(window_of(covered)) if covered.any() else [slice(0, 0)] * 3
    while (part := covered[tuple(window)]).size and not part.all():
        faces = [(part.take(end, axis).mean(), axis, end) for axis in range(3) for end in (0, -1)]
        _, axis, end = min(faces)
        window[axis] = slice(window[axis].start + end + 1, window[axis].stop + end)
    if min(part.shape) < MIN_VOXELS_ACROSS:
        raise HippoADError(
            "the aligned images share no region around the hippocampus",
            "Check that they are in the template's space, or run without --aligned",
        )
    corner = transform_points(box.grid("left").affine, [axis.start for axis in window])
    return Box(tuple(corner.tolist()), part.shape, box.voxel_mm)
