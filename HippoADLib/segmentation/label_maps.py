"""Finding the hippocampi in any label map or Slicer segmentation."""

import re
from collections.abc import Iterator
from pathlib import Path

import nrrd
import numpy as np

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Array, Image, transform_points, window_of
from HippoADLib.imaging.reading import check_shape, nrrd_affine, read_image, reading
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import SIDES, Side
from HippoADLib.segmentation.outline import LABELS, Segmentation

# The share of labelled voxels that equal their neighbour: 0.7 and more in label maps, 0.3 and less
# in scans.
MIN_FLATNESS = 0.4
# Shares of the built-in outline: what an unnamed label must hold to be taken for the hippocampus,
# and what a second one must hold, while lying mostly inside it, to make the choice ambiguous.
MAIN_SHARE, PART_SHARE = 0.25, 0.2
_RELABEL = "Give the left hippocampus the label 17 and the right one 53"


def read_masks(path: Path, scan_to_template: Array, guide: Segmentation) -> dict[Side, Image]:
    """Each side's mask in the template's space: by name, else by number, else by place.

    `guide` is the built-in outline of the same scan.
    """
    layers, names = (
        _read_segments(path) if _is_slicer_segmentation(path) else ([read_image(path)], {})
    )
    layers = [_as_labels(layer, path).moved(scan_to_template) for layer in layers]
    named = {
        key: name for key, name in names.items() if re.search(r"(?<!para)hippoc?amp", name, re.I)
    }
    numbered = not names and _numbers_are_freesurfers(layers[0], guide)

    masks = {}
    for side in SIDES:
        if numbered:
            found = layers[0].with_data(layers[0].data == LABELS[side])
        elif key := _by_place(layers, list(named), guide, side, path):
            found = _half(layers[key[0]], key[1], side)
            _check_name(names.get(key, ""), side, path)
        else:
            continue
        if found.data.any():
            masks[side] = found.cropped(window_of(found.data, margin=2))
    if not masks:
        raise RefusalError(
            "no label lies where this scan's hippocampi are",
            "Check that the segmentation was made from this scan",
            path,
        )
    return masks


def _is_slicer_segmentation(path: Path) -> bool:
    with reading(path):
        return path.suffix.lower() == ".nrrd" and "Segment0_ID" in nrrd.read_header(str(path))


def _read_segments(path: Path) -> tuple[list[Image], dict[tuple[int, int], str]]:
    """The layers, which overlapping segments need, and the name of each (layer, label)."""
    with reading(path):
        header = nrrd.read_header(str(path))
        check_shape(header["sizes"][-3:], path)
        data = nrrd.read(str(path))[0]
        affine = nrrd_affine(header, path)
        segments = [
            key.removesuffix("_ID") for key in header if re.fullmatch(r"Segment\d+_ID", key)
        ]
        names = {
            (int(header[f"{s}_Layer"]), int(header[f"{s}_LabelValue"])): header[f"{s}_Name"]
            for s in segments
        }
    return [Image(layer, affine) for layer in data.reshape(-1, *data.shape[-3:])], names


def _as_labels(image: Image, path: Path) -> Image:
    if not image.data.any():
        return image
    image = image.cropped(window_of(image.data != 0, margin=2))
    rows = image.data[:, ::2, ::2]
    if np.mean(rows[1:] == rows[:-1], where=rows[1:] != 0) < MIN_FLATNESS or (rows % 1).any():
        raise RefusalError("the file holds grey values, not labels", "Name the label map", path)
    return image


def _numbers_are_freesurfers(labels: Image, guide: Segmentation) -> bool:
    """Other atlases use 17 and 53 for other things. Swapped sides count: the checks refuse them."""
    under = np.concatenate([_under(labels, guide, side) for side in SIDES])
    return bool(np.isin(under, list(LABELS.values())).sum() >= 0.2 * np.count_nonzero(under))


def _under(labels: Image, guide: Segmentation, side: Side) -> Array:
    share = guide.outlines[side].share
    return np.asarray(resample(labels, share.grid, order=0).data[share.data > 0.5])


def _by_place(
    layers: list[Image], named: list[tuple[int, int]], guide: Segmentation, side: Side, path: Path
) -> tuple[int, int] | None:
    candidates = sorted(
        (c for c in _overlaps(layers, guide, side) if not named or c[2] in named), reverse=True
    )
    if not candidates or candidates[0][0] < MAIN_SHARE:
        return None
    if any(held > PART_SHARE and inside > 0.5 for held, inside, _ in candidates[1:]):
        raise RefusalError(f"more than one label could be the {side} hippocampus", _RELABEL, path)
    return candidates[0][2]


def _overlaps(
    layers: list[Image], guide: Segmentation, side: Side
) -> Iterator[tuple[float, float, tuple[int, int]]]:
    """For each label: its share of the guide, the guide's share of it, and its (layer, label)."""
    voxel_mm3 = guide.outlines[side].share.grid.voxel_mm3
    for index, layer in enumerate(layers):
        under = _under(layer, guide, side)
        for label, count in zip(*np.unique(under[under > 0], return_counts=True), strict=True):
            if count > 0.1 * under.size:
                own_mm3 = _half(layer, label, side).data.sum() * layer.grid.voxel_mm3
                yield count / under.size, count * voxel_mm3 / own_mm3, (index, int(label))


def _half(labels: Image, label: int, side: Side) -> Image:
    """One label on one side of the midline, since a plain mask gives both sides the same."""
    indices = np.argwhere(labels.data == label)
    on_left = transform_points(labels.affine, indices)[:, 0] < 0
    mask = np.zeros(labels.data.shape, bool)
    mask[tuple(indices[on_left == (side == "left")].T)] = True
    return labels.with_data(mask)


def _check_name(name: str, side: Side, path: Path) -> None:
    said = {word for word in SIDES if word in name.lower()}
    if said and side not in said:
        raise RefusalError(
            f'the segment "{name}" lies on the {side}',
            "Check the segment's name and the scan's orientation",
            path,
        )
