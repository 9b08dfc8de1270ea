"""Finding the hippocampi in any label map or Slicer segmentation."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from HippoADLib.errors import RefusalError, about
from HippoADLib.imaging.image import Array, Image, scale_and_shift, transform_points, window_of
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import SIDES, Side
from HippoADLib.segmentation.label_files import Key, LabelFile
from HippoADLib.segmentation.outline import LABELS, Outline, Segmentation

# Shares of the built-in outline: what an unnamed label must hold to be taken for the hippocampus,
# and what a second one must hold, while lying mostly inside it, to make the choice ambiguous.
MAIN_SHARE, PART_SHARE = 0.25, 0.04
# A map that is cropped tightly to another tool's outline leaves a few percent of ours outside.
MAX_OUTSIDE_SHARE = 0.07
# By how much a flipped mask must fit better than the mask itself, as a share of the outline.
FLIP_MARGIN = 0.03
_HIPPOCAMPUS = re.compile(r"^(?!.*(parahipp|sulc|fissure)).*hippo[ck]?amp", re.IGNORECASE)
_CHECK_SCAN = "Check that the segmentation was made from this scan"


def masks_in(labels: LabelFile, guide: Segmentation, path: Path) -> dict[Side, Image]:
    """Each side's mask in the template's space: by name, else by number, else by place.

    `guide` is the built-in outline of the same scan.
    """
    masks = {}
    with about(path):
        for side, own in guide.outlines.items():
            found = (
                _by_name(labels, side) or _by_number(labels, guide, side) or _by_place(labels, own)
            )
            if found:
                masks[side] = found.cropped(window_of(found.data, margin=2))
        if not masks:
            raise RefusalError("no label lies where this scan's hippocampi are", _CHECK_SCAN)
        if not labels.names:  # Slicer crops to the segments, and knows its own left from right
            _check_grid(labels, masks, guide)
    return masks


def _by_name(labels: LabelFile, side: Side) -> Image | None:
    """The union of the segments called hippocampus, on this side of the midline."""
    parts = []
    for key, name in labels.names.items():
        if _HIPPOCAMPUS.match(name) and (part := _half(labels, key, side)).data.any():
            said = {word for word in SIDES if word in name.lower()}
            if said and side not in said:
                raise RefusalError(
                    f"a segment that is named for the other side lies on the {side}",
                    f'Check the name of "{name}", and the orientation of the scan',
                )
            parts.append(part)
    if not parts:
        return None
    grid = labels.grid.cropped(
        labels.grid.window_around(np.concatenate([p.grid.corners() for p in parts]))
    )
    masks = [
        resample(part.with_data(part.data.view(np.uint8)), grid, order=0).data for part in parts
    ]
    return Image(np.any(masks, axis=0), grid.affine)


def _by_number(labels: LabelFile, guide: Segmentation, side: Side) -> Image | None:
    """Other atlases use 17 and 53 for other things. Swapped sides count: the checks refuse them."""
    if labels.names:
        return None
    layer = labels.layers[0]
    under = np.concatenate([_under(layer, own) for own in guide.outlines.values()])
    if np.isin(under, list(LABELS.values())).sum() < 0.2 * np.count_nonzero(under):
        return None
    mask = layer.data == LABELS[side]
    return layer.with_data(mask) if mask.any() else None


def _by_place(labels: LabelFile, own: Outline) -> Image | None:
    candidates = sorted(_overlaps(labels, own), reverse=True)
    if not candidates or candidates[0][0] < MAIN_SHARE:
        return None
    if any(inside > 0.6 for _, inside, _ in candidates[1:]):
        raise RefusalError(
            f"more than one label could be the {own.side} hippocampus",
            "Give the left hippocampus the label 17 and the right one 53",
        )
    return _half(labels, candidates[0][2], own.side)


def _overlaps(labels: LabelFile, own: Outline) -> Iterator[tuple[float, float, Key]]:
    """For each likely label: its share of the outline, the outline's share of it, and its key."""
    for index, layer in enumerate(labels.layers):
        under = _under(layer, own)
        for label, count in zip(*np.unique(under[under > 0], return_counts=True), strict=True):
            if count > PART_SHARE * under.size:
                key = (index, int(label))
                label_mm3 = _half(labels, key, own.side).data.sum() * layer.grid.voxel_mm3
                inside = count * own.share.grid.voxel_mm3 / label_mm3
                if inside > MAIN_SHARE:
                    yield count / under.size, inside, key


def _check_grid(labels: LabelFile, masks: dict[Side, Image], guide: Segmentation) -> None:
    """Two faults that leave each label plausible: a cropped grid, and a flipped one."""
    for side in masks:
        points = guide.outlines[side].points
        if (~labels.grid.contains(points)).sum() > MAX_OUTSIDE_SHARE * len(points):
            raise RefusalError(
                f"the edge of the label map cuts the {side} hippocampus", "Use the uncropped map"
            )

    across = np.eye(3)[np.abs(labels.grid.affine[0, :3] / labels.grid.spacing_mm).argmax()]
    flip = scale_and_shift(1 - 2 * across, across * (np.array(labels.grid.shape) - 1))
    flip = labels.grid.affine @ flip @ np.linalg.inv(labels.grid.affine)
    as_given, flipped = (
        sum(
            np.count_nonzero(_under(mask.with_data(mask.data.view(np.uint8)).moved(move), own))
            for mask in masks.values()
            for own in guide.outlines.values()
        )
        for move in (np.eye(4), flip)
    )
    if flipped - as_given > FLIP_MARGIN * sum(len(own.points) for own in guide.outlines.values()):
        raise RefusalError(
            "the labels fit the scan better when flipped from left to right",
            "Check how the label map was saved: its voxels and its header may disagree",
        )


def _under(layer: Image, own: Outline) -> Array:
    """The label at each voxel of the built-in outline."""
    return np.asarray(resample(layer, own.share.grid, order=0).data[own.share.data > 0.5])


def _half(labels: LabelFile, key: Key, side: Side) -> Image:
    """One label on one side of the midline, since a plain mask gives both sides the same."""
    layer = labels.layers[key[0]]
    indices = np.argwhere(layer.data == key[1])
    on_left = transform_points(layer.affine, indices)[:, 0] < 0
    mask = np.zeros(layer.data.shape, bool)
    mask[tuple(indices[on_left == (side == "left")].T)] = True
    return layer.with_data(mask)
