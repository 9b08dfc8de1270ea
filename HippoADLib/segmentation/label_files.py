"""Reading a label map, or a Slicer segmentation with its layers and names."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from HippoADLib.errors import RefusalError, damaged
from HippoADLib.imaging.formats import MAX_VOXELS, check_shape
from HippoADLib.imaging.image import Array, Grid, Image, window_of
from HippoADLib.imaging.nrrd_files import Header, open_nrrd, read_nrrd_header
from HippoADLib.imaging.reading import gathered, read_image
from HippoADLib.segmentation.subfields import merged_subfields

# The share of labelled voxels that equal their neighbour: 0.7 and more in label maps, 0.3 and less
# in scans.
MIN_FLATNESS = 0.4
# A soft mask runs from 0 to 1, 100 or 255, and takes more values than a small label map has.
SOFT_TOPS, MIN_SOFT_VALUES = (1, 100, 255), 50
# Twice both hippocampi at their largest. A scan that runs from 0 to 1 sums to 20 times as much.
MAX_SOFT_MM3 = 30_000
# Stored with a slope, the label 17 may come back as 16.9998.
ROUNDING = 0.01

# A label's layer and its number there.
Key = tuple[int, int]


@dataclass(frozen=True, eq=False)
class LabelFile:
    """`layers` are cropped to their labels; `grid` is the file's. Only Slicer's have `names`.

    `source` is the tool that the labels themselves show, if they are subfields that were merged.
    """

    layers: list[Image]
    grid: Grid
    names: dict[Key, str]
    source: str = ""


def read_label_file(path: Path, to_template: Array) -> LabelFile:
    """In the template's space."""
    layers, names = _read(path)
    layers = [layer.moved(to_template) for layer in layers]
    labels, grid = [_as_labels(layer, path) for layer in layers], layers[0].grid
    if not names and (merged := merged_subfields(labels[0], path.name)):
        return LabelFile([merged[0]], grid, {}, merged[1])
    return LabelFile(labels, grid, names)


def holds_labels(path: Path) -> bool:
    """Whether it is a label map or a mask, and no scan."""
    layers, names = _read(path)
    return bool(names) or _labels_in(layers[0]) is not None


def _read(path: Path) -> tuple[list[Image], dict[Key, str]]:
    header = read_nrrd_header(path) if path.suffix.lower() == ".nrrd" else {}
    if "Segment0_ID" in header:
        return _read_layers(path, header), _segment_names(header, path)
    return [read_image(path)], {}


def _read_layers(path: Path, header: Header) -> list[Image]:
    """Slicer keeps overlapping segments in separate layers."""
    shape = tuple(header["sizes"].tolist()[-3:])
    check_shape(shape, path)
    with open_nrrd(path, layered=True) as volume:
        if volume.affine is None or math.prod(volume.shape) > MAX_VOXELS:
            raise damaged(path)
        data = gathered(volume, volume.shape).reshape((-1, *shape), order="F")
        return [Image(layer, volume.affine) for layer in data]


def _segment_names(header: Header, path: Path) -> dict[Key, str]:
    """A header that names no layers has one for each segment."""
    names, layers = {}, math.prod(header["sizes"].tolist()[:-3])
    for number in re.findall(r"^Segment(\d+)_ID$", "\n".join(header), re.MULTILINE):
        layer = header.get(f"Segment{number}_Layer", number)
        label = header.get(f"Segment{number}_LabelValue", "1")
        if not (layer.isdecimal() and label.isdecimal()):
            raise damaged(path)
        if int(layer) < layers:
            names[int(layer), int(label)] = header.get(f"Segment{number}_Name", "")
    return names


def _as_labels(image: Image, path: Path) -> Image:
    if (labels := _labels_in(image)) is None:
        raise RefusalError("the file holds grey values, not labels", "Name the label map", path)
    return labels


def _labels_in(image: Image) -> Image | None:
    """Cropped to them. A soft mask is cut at one half."""
    present = (image.data != 0) & np.isfinite(image.data)
    if not present.any():
        return image.with_data(present.view(np.uint8))
    image = image.cropped(window_of(present, margin=2))
    data = np.nan_to_num(image.data, posinf=0, neginf=0)
    if top := _soft_top(image.with_data(data)):
        mask = image.with_data((data >= top / 2).view(np.uint8))
        return mask.cropped(window_of(mask.data > 0, margin=2))
    labels = np.rint(data) if data.dtype.kind == "f" else data
    rows = labels[:, ::2, ::2]
    labelled = rows[1:] != 0
    flat = np.count_nonzero(labelled & (rows[1:] == rows[:-1]))
    whole = np.abs(data[:, ::2, ::2] - rows).max() <= ROUNDING
    is_flat = flat >= MIN_FLATNESS * np.count_nonzero(labelled)
    return image.with_data(labels) if whole and is_flat else None


def _soft_top(image: Image) -> float | None:
    """The value that stands for certainty, if this is a soft mask."""
    highest = float(image.data.max())
    # Interpolation overshoots a little, and a probability need not reach 1.
    top = next((top for top in SOFT_TOPS if 0.75 * top < highest < 1.25 * top), None)
    if not top or image.data.sum(dtype=float) / top * image.grid.voxel_mm3 > MAX_SOFT_MM3:
        return None
    return top if top == 1 or len(np.unique(image.data)) >= MIN_SOFT_VALUES else None
