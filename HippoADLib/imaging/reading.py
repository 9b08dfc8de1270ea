"""Reading a scan in any format into an `Image`."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from nibabel import orientations

from HippoADLib.errors import HippoADError, RefusalError, UnreadableError, reading
from HippoADLib.imaging import archives, formats
from HippoADLib.imaging.conforming import WORKING_SPACING_MM
from HippoADLib.imaging.contrasts import is_enhanced_bids
from HippoADLib.imaging.image import Array, Grid, Image
from HippoADLib.imaging.nifti_files import open_mgh, open_nifti
from HippoADLib.imaging.nrrd_files import open_nrrd
from HippoADLib.imaging.other_formats import open_metaimage, open_with_nibabel
from HippoADLib.imaging.resampling import block_means, block_sizes, shrunk_grid
from HippoADLib.imaging.scan_files import files_of_scan
from HippoADLib.imaging.volume import DicomFacts, Volume

# Reading in slabs finds a file that is cut short before much is allocated.
SLAB_VOXELS = 4_000_000
# A larger scan is averaged to about 1 mm while it is read.
WHOLE_VOXELS = 32_000_000
# Along each axis, or a header with tiny voxels would make one slab of the whole file.
MAX_BLOCK = 4
# At about 1 mm. A whole head with its neck has 17 million, and 26 million at 0.7 mm.
MAX_WORKING_VOXELS = 80_000_000

_READERS: dict[tuple[str, ...], Callable[[Path], AbstractContextManager[Volume]]] = {
    formats.NIFTI_SUFFIXES: open_nifti,
    formats.MGH_SUFFIXES: open_mgh,
    formats.NRRD_SUFFIXES: open_nrrd,
    formats.OTHER_NIBABEL_SUFFIXES: open_with_nibabel,
    formats.METAIMAGE_SUFFIXES: open_metaimage,
}


@dataclass(frozen=True, eq=False)
class StoredScan:
    """`image` is coarser than the file's own `grid` if that is very large."""

    image: Image
    grid: Grid
    dicom: DicomFacts


def read_image(path: Path) -> Image:
    """One 3D image, with its values and its storage order as they are in the file."""
    with _opened(path, None) as volume:
        grid = grid_of(volume, "", path)
        return Image(gathered(volume, grid.shape), grid.affine)


def read_scan(path: Path, axes: str = "", series: int | None = None) -> StoredScan:
    """`axes` serve where the header has no orientation. `series` is a DICOM series' number."""
    if is_enhanced_bids(path.name):
        cause = "the scan was made after contrast agent, as its BIDS name says"
        raise RefusalError(cause, "Use a plain T1; if this is one, rename it", path)
    with _opened(path, series) as volume:
        stored = grid_of(volume, axes, path)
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
        image = Image(gathered(volume, grid.shape, blocks), grid.affine)
        return StoredScan(image, stored, volume.dicom)


def gathered(volume: Volume, shape: tuple[int, ...], blocks: tuple[int, ...] = (1, 1, 1)) -> Array:
    """The array of `shape` that holds the mean of each block. Blank slabs take no memory."""
    depth = max(1, SLAB_VOXELS // (shape[0] * shape[1] * math.prod(blocks)))
    data: Any = None
    for first in range(0, shape[2], depth):
        last = min(first + depth, shape[2])
        slab = volume.slices(first * blocks[2], last * blocks[2])
        slab = slab.reshape(slab.shape[:3])
        if max(blocks) > 1:
            slab = block_means(slab, blocks)
        if data is None:
            data = np.zeros(shape, slab.dtype.newbyteorder("="), order="F")
        if slab.any():
            data[:, :, first:last] = slab
    return np.asarray(data)


def grid_of(volume: Volume, axes: str, path: Path) -> Grid:
    """Once the header is found sound."""
    formats.check_shape(volume.shape, path)
    affine = volume.affine
    if affine is None:
        affine = _stated_affine(axes, volume.spacing_mm, path)
    if not np.isfinite(affine).all() or abs(np.linalg.det(affine)) < 1e-12:
        raise RefusalError("the header gives no valid voxel size", formats.CONVERT_AGAIN, path)
    return Grid(tuple(int(size) for size in volume.shape[:3]), affine)


@contextmanager
def _opened(path: Path, series: int | None) -> Iterator[Volume]:
    suffix = "" if path.is_dir() else formats.split_suffix(path.name)[1]
    if reader := next((each for known, each in _READERS.items() if suffix in known), None):
        with reader(path) as volume:
            yield volume
    elif suffix == formats.ZIP_SUFFIX:
        with _opened_zip(path, series) as volume:
            yield volume
    else:
        from HippoADLib.imaging.dicom import read_dicom
        from HippoADLib.imaging.dicom_files import DicomFile, may_be_dicom

        with reading(path):
            near = files_of_scan(path)
        files = filter(may_be_dicom, near)
        if (found := read_dicom(map(DicomFile.at, files), series, path)) is None:
            raise _not_a_scan(path)
        yield found


@contextmanager
def _opened_zip(path: Path, series: int | None) -> Iterator[Volume]:
    from HippoADLib.imaging.dicom import read_dicom
    from HippoADLib.imaging.dicom_files import files_in_zip

    with archives.open_zip(path) as archive:
        if found := read_dicom(files_in_zip(archive, path), series, path):
            yield found
            return
        if not (scans := archives.scan_files_in(archive)):
            raise _not_a_scan(path)
        with archives.unpacked_scan(archive, scans, path) as file:
            try:
                with _opened(file, series) as volume:
                    yield volume
            except HippoADError as error:
                error.file = path
                raise


def _stated_affine(axes: str, spacing_mm: Array, path: Path) -> Array:
    if not axes:
        raise RefusalError(
            "the header has no orientation, so left and right are unknown",
            "Convert it again from the DICOM files or, for a scan, state its axes with --axes",
            path,
        )
    affine = np.diag([0.0, 0.0, 0.0, 1.0])
    for index, (axis, sign) in enumerate(orientations.axcodes2ornt(axes)):
        affine[int(axis), index] = sign * abs(spacing_mm[index])
    return affine


def _not_a_scan(path: Path) -> UnreadableError:
    return UnreadableError(
        "no T1 scan in a known format is here" if path.is_dir() else "not a scan in a known format",
        "Name a NIfTI, MGZ, NRRD, MINC, MetaImage or PAR/REC file, or a DICOM folder or zip",
        path,
    )
