"""Reading NIfTI, MGZ, NRRD and DICOM into an `Image`."""

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nibabel as nib
import nrrd
import numpy as np

from HippoADLib.errors import RefusalError, UnreadableError
from HippoADLib.imaging.image import Array, Image

NIBABEL_SUFFIXES = (".nii.gz", ".nii", ".mgz", ".mgh", ".img", ".hdr")
NRRD_SUFFIXES = (".nrrd", ".nhdr")
SUFFIXES = NIBABEL_SUFFIXES + NRRD_SUFFIXES
# A field of view of 256 mm in each direction at 0.3 mm is 620 million voxels.
MAX_VOXELS = 700_000_000

_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    TypeError,
    KeyError,
    RuntimeError,
    StopIteration,  # an empty NRRD
    zlib.error,
    nrrd.NRRDError,
    nib.filebasedimages.ImageFileError,
    nib.spatialimages.HeaderDataError,
    nib.freesurfer.mghformat.MGHError,
)
_CONVERT_AGAIN = "Convert it again from the DICOM files, with dcm2niix for example"


@contextmanager
def reading(path: Path, also: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turn what the libraries raise on a bad file into one clear line."""
    try:
        path.stat()
        yield
    except FileNotFoundError as error:
        missing = Path(error.filename or path)
        raise UnreadableError("no such file", "Check the path", missing) from error
    except PermissionError as error:
        raise UnreadableError("no permission to read it", "Check its owner", path) from error
    except _DAMAGE + also as error:
        raise UnreadableError(
            "the file is damaged, cut short or not what its name says",
            "Copy or export it again",
            path,
        ) from error


def read_image(path: Path) -> Image:
    """One 3D image, with its values and its storage order as they are in the file."""
    name = path.name.lower()
    with reading(path):
        if name.endswith(NRRD_SUFFIXES):
            data, affine = _read_nrrd(path)
        elif name.endswith(NIBABEL_SUFFIXES):
            data, affine = _read_nibabel(path)
        else:
            from HippoADLib.imaging.dicom import read_dicom

            data, affine = read_dicom(path, check_shape)
    if data.dtype.kind not in "uif":
        raise RefusalError("the voxels are not plain grey values", _CONVERT_AGAIN, path)
    if not np.isfinite(affine).all() or abs(np.linalg.det(affine)) < 1e-12:
        raise RefusalError("the header gives no valid voxel size", _CONVERT_AGAIN, path)
    return Image(data.reshape(data.shape[:3]), affine)


def _read_nibabel(path: Path) -> tuple[Array, Array]:
    image: Any = nib.load(path, mmap=False)
    check_shape(image.shape, path)
    if not isinstance(image, nib.MGHImage):
        _check_nifti_orientation(image, path)
    return np.asarray(image.dataobj), np.asarray(image.affine, float)


def _check_nifti_orientation(image: Any, path: Path) -> None:
    header = image.header
    if not isinstance(image, nib.Nifti1Pair) or not (header["sform_code"] or header["qform_code"]):
        raise _no_orientation(path)
    both = header["sform_code"] and header["qform_code"]
    if both and np.linalg.det(header.get_sform()) * np.linalg.det(header.get_qform()) < 0:
        raise RefusalError(
            "the header's sform and qform disagree on which side is left", _CONVERT_AGAIN, path
        )


def _read_nrrd(path: Path) -> tuple[Array, Array]:
    header = nrrd.read_header(str(path))
    check_shape(header["sizes"], path)
    return nrrd.read(str(path))[0], nrrd_affine(header, path)


def nrrd_affine(header: dict[str, Any], path: Path) -> Array:
    """The voxel-to-RAS matrix of a NRRD header's three spatial axes."""
    space = header.get("space", "").lower()
    letters = "".join(word[0] for word in space.split("-")) if "-" in space else space
    if letters not in ("ras", "las", "lps") or "space directions" not in header:
        raise _no_orientation(path)
    directions = np.asarray(header["space directions"], float)
    affine = np.eye(4)
    affine[:3, :3] = directions[np.isfinite(directions).all(1)][:3].T
    affine[:3, 3] = header.get("space origin", 0)
    return (
        np.diag([*(1 if a == b else -1 for a, b in zip(letters, "ras", strict=True)), 1]) @ affine
    )


def _no_orientation(path: Path) -> RefusalError:
    return RefusalError(
        "the header has no orientation, so left and right are unknown", _CONVERT_AGAIN, path
    )


def check_shape(shape: Sequence[int], path: Path) -> None:
    """Runs on the header alone, so that a lying header allocates nothing."""
    sizes = [int(size) for size in shape]
    if len(sizes) < 3 or min(sizes[:3]) < 2:
        raise RefusalError("the image is a single slice", "Use a 3D T1-weighted scan", path)
    if (volumes := math.prod(sizes[3:])) != 1:
        raise RefusalError(
            f"the file holds {volumes} volumes, not one", "Use a 3D T1-weighted scan", path
        )
    if math.prod(sizes) > MAX_VOXELS:
        raise RefusalError(
            f"the header claims {math.prod(sizes):,} voxels; the limit is {MAX_VOXELS:,}",
            "Crop or resample the scan, or export it again if the header is wrong",
            path,
        )
