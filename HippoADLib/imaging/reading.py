"""Reading NIfTI, MGZ, NRRD and DICOM into an `Image`."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nibabel as nib
import nrrd
import numpy as np

from HippoADLib.errors import RefusalError, reading
from HippoADLib.imaging.conforming import WORKING_SPACING_MM
from HippoADLib.imaging.formats import (
    CONVERT_AGAIN,
    NIBABEL_SUFFIXES,
    NRRD_SUFFIXES,
    TRAILER_BYTES,
    check_shape,
)
from HippoADLib.imaging.image import Array, Grid, Image
from HippoADLib.imaging.nrrd_files import nrrd_affine, nrrd_spacing_mm, open_nrrd
from HippoADLib.imaging.resampling import block_means, block_sizes, shrunk_grid

# Reading in slabs finds a file that is cut short before much is allocated.
SLAB_VOXELS = 4_000_000
# A larger scan is averaged to about 1 mm while it is read.
WHOLE_VOXELS = 32_000_000
# Along each axis, or a header with tiny voxels would make one slab of the whole file.
MAX_BLOCK = 4
# At about 1 mm. A whole head with its neck has 17 million, and 26 million at 0.7 mm.
MAX_WORKING_VOXELS = 80_000_000

LIBRARY_ERRORS = (
    EOFError,
    ValueError,
    TypeError,
    LookupError,
    zlib.error,
    RuntimeError,  # an empty NRRD
    nrrd.NRRDError,
    nib.filebasedimages.ImageFileError,
    nib.spatialimages.HeaderDataError,
    nib.freesurfer.mghformat.MGHError,
)


def read_image(path: Path) -> Image:
    """One 3D image, with its values and its storage order as they are in the file."""
    with _opened(path) as (grid, voxels):
        return Image(gathered(voxels, grid.shape), grid.affine)


def read_scan(path: Path, axes: str = "", series: int | None = None) -> tuple[Image, Grid]:
    """The image, coarser if it is very large, and the grid that the file has.

    `axes` serve where the header has no orientation. `series` is a DICOM series' number.
    """
    with _opened(path, axes, series) as (stored, voxels):
        large = math.prod(stored.shape) > WHOLE_VOXELS
        sizes = block_sizes(stored, WORKING_SPACING_MM)
        blocks = tuple(min(size, MAX_BLOCK if large else 1) for size in sizes)
        grid = shrunk_grid(stored, blocks)
        if math.prod(grid.shape) > MAX_WORKING_VOXELS:
            size = " by ".join(f"{mm:.0f}" for mm in grid.spacing_mm * grid.shape)
            raise RefusalError(
                f"the image spans {size} mm, which is past the limit of "
                f"{MAX_WORKING_VOXELS:,} voxels of about 1 mm",
                "Crop it to the head, or export it again if the header is wrong",
                path,
            )
        return Image(gathered(voxels, grid.shape, blocks), grid.affine), stored


def gathered(voxels: Any, shape: tuple[int, ...], blocks: tuple[int, ...] = (1, 1, 1)) -> Array:
    """The array of `shape` that holds the mean of each block. Blank slabs take no memory."""
    depth = max(1, SLAB_VOXELS // (shape[0] * shape[1] * math.prod(blocks)))
    data: Any = None
    for first in range(0, shape[2], depth):
        last = min(first + depth, shape[2])
        slab = np.asarray(voxels[:, :, first * blocks[2] : last * blocks[2]])
        slab = slab.reshape(slab.shape[:3])
        if max(blocks) > 1:
            slab = block_means(slab, blocks)
        if data is None:
            data = np.zeros(shape, slab.dtype.newbyteorder("="), order="F")
        if slab.any():
            data[:, :, first:last] = slab
    return np.asarray(data)


@contextmanager
def _opened(path: Path, axes: str = "", series: int | None = None) -> Iterator[tuple[Grid, Any]]:
    """The grid, once it is found sound, and the voxels as something to slice."""
    name = path.name.lower()
    with reading(path, *LIBRARY_ERRORS):
        if name.endswith(NRRD_SUFFIXES):
            with open_nrrd(path) as (header, voxels):
                yield (
                    _grid(voxels, nrrd_affine(header), nrrd_spacing_mm(header), axes, path),
                    voxels,
                )
        elif name.endswith(NIBABEL_SUFFIXES):
            image: Any = nib.load(path)
            affine, spacing_mm = _nibabel_affine(image, path), image.header.get_zooms()[:3]
            grid, own = _grid(image.dataobj, affine, spacing_mm, axes, path), image.dataobj
            with nib.openers.ImageOpener(image.file_map["image"].filename) as file:
                layout = (own.shape, own.dtype, own.offset, own.slope, own.inter)
                yield grid, nib.arrayproxy.ArrayProxy(file.fobj, layout, mmap=False)
                file.read(TRAILER_BYTES)
        else:
            from HippoADLib.imaging.dicom import read_dicom

            data, affine = read_dicom(path, series)
            yield _grid(data, affine, np.zeros(3), "", path), data


def _grid(voxels: Any, affine: Array | None, spacing_mm: Array, axes: str, path: Path) -> Grid:
    check_shape(voxels.shape, path)
    if voxels.dtype.kind not in "uif":
        raise RefusalError("the voxels are not plain grey values", CONVERT_AGAIN, path)
    if affine is None:
        affine = _stated_affine(axes, spacing_mm, path)
    if not np.isfinite(affine).all() or abs(np.linalg.det(affine)) < 1e-12:
        raise RefusalError("the header gives no valid voxel size", CONVERT_AGAIN, path)
    return Grid(tuple(int(size) for size in voxels.shape[:3]), affine)


def _nibabel_affine(image: Any, path: Path) -> Array | None:
    if not isinstance(image, nib.MGHImage):
        header = image.header
        if not isinstance(image, nib.Nifti1Pair) or not (
            header["sform_code"] or header["qform_code"]
        ):
            return None
        both = header["sform_code"] and header["qform_code"]
        if both and np.linalg.det(header.get_sform()) * np.linalg.det(header.get_qform()) < 0:
            raise RefusalError(
                "the header's sform and qform disagree on which side is left", CONVERT_AGAIN, path
            )
    return np.asarray(image.affine, float)


def _stated_affine(axes: str, spacing_mm: Array, path: Path) -> Array:
    if not axes:
        raise RefusalError(
            "the header has no orientation, so left and right are unknown",
            "Convert it again from the DICOM files or, for a scan, state its axes with --axes",
            path,
        )
    affine = np.diag([0.0, 0.0, 0.0, 1.0])
    for index, (axis, sign) in enumerate(nib.orientations.axcodes2ornt(axes)):
        affine[int(axis), index] = sign * abs(spacing_mm[index])
    return affine
