"""Telling a built-in outline that someone has corrected from another tool's outline."""

from dataclasses import replace

import numpy as np

from HippoADLib.imaging.image import Array, Grid
from HippoADLib.segmentation.outline import Outline, Segmentation

UNNAMED_SOURCE = "label-map"
# The share of the built-in outline's boundary that a correction leaves in place, voxel for voxel.
# FreeSurfer's outlines share up to 0.46 of it, and up to 0.65 on a grid of 2 mm.
MIN_SHARED_BOUNDARY = 0.8


def with_origin(
    given: Segmentation, built_in: Segmentation, grid: Grid, stated_source: str = ""
) -> Segmentation:
    """`given`, under the name of the tool that first drew it.

    `grid` is the scan's own, in the template's space. A side that nobody changed stays the
    network's soft outline, so that correcting one side leaves the other's figures as they were.
    """
    if stated_source != built_in.source and (stated_source or given.source != UNNAMED_SOURCE):
        return replace(given, source=stated_source or given.source)
    masks = {
        side: _masks(outline, built_in.outlines[side], grid)
        for side, outline in given.outlines.items()
    }
    shared = max(_shared_boundary(*pair) for pair in masks.values())
    if not stated_source and shared < MIN_SHARED_BOUNDARY:
        return given
    changed = [side for side, pair in masks.items() if not np.array_equal(*pair)]
    outlines = {
        side: replace(outline, horn=built_in.outlines[side].horn)
        if side in changed
        else built_in.outlines[side]
        for side, outline in given.outlines.items()
    }
    corrected = bool(changed) or len(outlines) < len(built_in.outlines)
    return replace(built_in, outlines=outlines, corrected=corrected)


def _masks(given: Outline, built_in: Outline, grid: Grid) -> tuple[Array, Array]:
    """Both as the label map of a result would hold them."""
    corners = np.r_[given.share.grid.corners(), built_in.share.grid.corners()]
    around = grid.cropped(grid.window_around(corners, margin=1))
    return given.mask(around), built_in.mask(around, keep_volume=True)


def _shared_boundary(given: Array, built_in: Array) -> float:
    """Of the faces between a voxel inside the built-in outline and one outside."""
    faces = [(np.diff(given, axis=axis), np.diff(built_in, axis=axis)) for axis in range(3)]
    shared = sum(np.count_nonzero(theirs & ours) for theirs, ours in faces)
    return float(shared / max(sum(np.count_nonzero(ours) for _, ours in faces), 1))
