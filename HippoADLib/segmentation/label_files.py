"""Reading a label map, or a Slicer segmentation with its layers and names."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import nrrd
import numpy as np

from HippoADLib.errors import RefusalError, reading
from HippoADLib.imaging.formats import MAX_VOXELS, check_shape
from HippoADLib.imaging.image import Array, Grid, Image, window_of
from HippoADLib.imaging.nrrd_files import nrrd_affine, open_nrrd
from HippoADLib.imaging.reading import LIBRARY_ERRORS, gathered, read_image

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
    with reading(path, *LIBRARY_ERRORS):
        from_slicer = path.suffix.lower() == ".nrrd" and "Segment0_ID" in nrrd.read_header(
            str(path)
        )
    layers, names = _read_segments(path) if from_slicer else ([read_image(path)], {})
    layers = [layer.moved(to_template) for layer in layers]
    return LabelFile([_as_labels(layer, path) for layer in layers], layers[0].grid, names)


def _read_segments(path: Path) -> tuple[list[Image], dict[Key, str]]:
    """Overlapping segments are in separate layers. A header that names none has one for each."""
    with reading(path, *LIBRARY_ERRORS), open_nrrd(path) as (header, voxels):
        shape, affine, names = voxels.shape[-3:], nrrd_affine(header), {}
        stacked = (math.prod(voxels.shape[:-2]), *shape[1:])
        check_shape(shape, path)
        if affine is None or math.prod(stacked) > MAX_VOXELS:
            raise ValueError("not as Slicer writes it")
        data = gathered(voxels.reshape(stacked), stacked).reshape((-1, *shape), order="F")
        for number in re.findall(r"^Segment(\d+)_ID$", "\n".join(header), re.MULTILINE):
            layer = int(header.get(f"Segment{number}_Layer", number))
            names[layer, int(header.get(f"Segment{number}_LabelValue", 1))] = header[
                f"Segment{number}_Name"
            ]
    return [Image(layer, affine) for layer in data], names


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
