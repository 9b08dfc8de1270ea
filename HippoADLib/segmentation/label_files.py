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

# The share of labelled voxels that equal their neighbour: 0.7 and more in label maps, 0.3 and less
# in scans.
MIN_FLATNESS = 0.4

# A label's layer and its number there.
Key = tuple[int, int]


@dataclass(frozen=True, eq=False)
class LabelFile:
    """`layers` are cropped to their labels; `grid` is the file's. Only Slicer's have `names`."""

    layers: list[Image]
    grid: Grid
    names: dict[Key, str]


def read_label_file(path: Path, to_template: Array) -> LabelFile:
    """In the template's space."""
    header = read_nrrd_header(path) if path.suffix.lower() == ".nrrd" else {}
    if "Segment0_ID" in header:
        layers, names = _read_layers(path, header), _segment_names(header, path)
    else:
        layers, names = [read_image(path)], {}
    layers = [layer.moved(to_template) for layer in layers]
    return LabelFile([_as_labels(layer, path) for layer in layers], layers[0].grid, names)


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
    if not image.data.any():
        return image
    image = image.cropped(window_of(image.data != 0, margin=2))
    rows = image.data[:, ::2, ::2]
    labelled = rows[1:] != 0
    flat = np.count_nonzero(labelled & (rows[1:] == rows[:-1]))
    if flat < MIN_FLATNESS * np.count_nonzero(labelled) or (rows % 1).any():
        raise RefusalError("the file holds grey values, not labels", "Name the label map", path)
    return image
