"""What every reader gives: a header's facts, and voxels that are read a few slices at a time."""

import datetime
import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.arrayproxy import ArrayProxy
from nibabel.openers import ImageOpener

from HippoADLib.errors import RefusalError, reading
from HippoADLib.imaging.formats import CONVERT_AGAIN, TRAILER_BYTES
from HippoADLib.imaging.image import Array

# What gzip and bz2 raise beside OSError.
UNPACKING_DAMAGE = (EOFError, zlib.error)
# For the formats that cannot be read in parts. A head at 0.5 mm has 100 million.
MAX_WHOLE_VOXELS = 150_000_000

# The slices from `first` up to `last`, as (i, j, last - first).
Slices = Callable[[int, int], Array]


@dataclass(frozen=True)
class DicomFacts:
    """What a DICOM header says that names nobody. `age` is in years, and `sex` is "M" or "F".

    `date` serves only to find the time between two scans, and is never to be written out.
    """

    series: int | None = None
    age: float | None = None
    sex: str = ""
    date: datetime.date | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Volume:
    """`affine` leads to RAS millimetres. Where it is unknown, `spacing_mm` may still be known."""

    shape: tuple[int, ...]
    affine: Array | None
    slices: Slices
    spacing_mm: Array = field(default_factory=lambda: np.zeros(3))
    dicom: DicomFacts = DicomFacts()


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """The file's bytes as a stream, unpacked if its suffix says that they are packed."""
    with reading(path):
        opener = ImageOpener(str(path))
    with opener:
        yield opener.fobj


def raw_slices(stream: Any, layout: tuple[Any, ...], path: Path) -> Slices:
    """`layout` is the shape, the type, the offset and, if there are any, slope and intercept."""
    check_grey(layout[1], path)
    voxels = ArrayProxy(stream, layout, mmap=False)

    def slices(first: int, last: int) -> Array:
        # nibabel raises ValueError where the file ends before its voxels do.
        with reading(path, ValueError, OverflowError, *UNPACKING_DAMAGE):
            return np.asarray(voxels[:, :, first:last])

    return slices


def whole_slices(read: Callable[[], Array], shape: tuple[int, ...], path: Path) -> Slices:
    """For a library that reads all the voxels at once, which it does when the first are needed."""
    kept: list[Array] = []

    def slices(first: int, last: int) -> Array:
        if math.prod(shape) > MAX_WHOLE_VOXELS:
            cause = f"in this format, the limit is {MAX_WHOLE_VOXELS:,} voxels"
            raise RefusalError(cause, "Convert it to NIfTI", path)
        if not kept:
            kept.append(read())
            check_grey(kept[0].dtype, path)
        return kept[0][:, :, first:last]

    return slices


def check_grey(dtype: np.dtype[Any], path: Path) -> None:
    if dtype.kind not in "uif":
        raise not_grey(path)


def not_grey(path: Path) -> RefusalError:
    return RefusalError("the voxels are not plain grey values", CONVERT_AGAIN, path)


def check_trailer(stream: Any, path: Path) -> None:
    with reading(path, *UNPACKING_DAMAGE):
        stream.read(TRAILER_BYTES)


def in_millimetres(spacing: Array, unit: str) -> float:
    """What a length in `unit` is multiplied by. A unit that gives no likely voxel is ignored.

    Some programs write millimetres under any unit, and others metres under the right one.
    """
    factor = {"m": 1e3, "meter": 1e3, "cm": 10, "um": 1e-3, "micron": 1e-3}.get(unit, 1)
    return factor if 0.05 < np.abs(spacing).max() * factor < 8 else 1
