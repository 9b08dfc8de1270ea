"""Opening NIfTI, Analyze and MGH files: a header of fixed size, then plain voxels.

`nibabel.load` is not used. It reads every header extension into memory, however large, and puts
a default in place of a missing orientation or voxel size.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.freesurfer import mghformat
from nibabel.spatialimages import HeaderDataError

from HippoADLib.errors import RefusalError, damaged, reading
from HippoADLib.imaging.formats import CONVERT_AGAIN
from HippoADLib.imaging.image import Array, scale_and_shift
from HippoADLib.imaging.scan_files import beside, pair_of
from HippoADLib.imaging.volume import (
    UNPACKING_DAMAGE,
    Volume,
    check_trailer,
    in_millimetres,
    raw_slices,
    unpacked,
)

# Extensions hold a DICOM header or a program's history, of a few MB at most.
MAX_HEADER_BYTES = 100 * 2**20
_HEADERS = (nib.Nifti2Header, nib.Nifti1Header, nib.Spm2AnalyzeHeader)
# A KeyError is nibabel's for a code that the format does not have.
_HEADER_DAMAGE = (HeaderDataError, mghformat.MGHError, KeyError, ValueError, OverflowError)
_UNITS = {1: "m", 3: "um"}
_UNHEARD = logging.Logger("nibabel's repairs", logging.CRITICAL + 1)


@contextmanager
def open_nifti(path: Path) -> Iterator[Volume]:
    pair = pair_of(path)
    header_file, voxel_file = pair or (path, path)
    with unpacked(header_file) as stream:
        block = _start(stream, nib.Nifti2Header.sizeof_hdr, header_file)
    kind = next((kind for kind in _HEADERS if kind.may_contain_header(block)), None)
    if kind is None or not (pair or issubclass(kind, nib.Nifti1Header)):
        raise damaged(header_file)
    header = kind(block[: kind.sizeof_hdr], check=False)
    spacing = np.array(header["pixdim"][1:4], float)
    with reading(header_file, *_HEADER_DAMAGE):
        header.check_fix(_UNHEARD)
        shape, dtype = header.get_data_shape(), header.get_data_dtype()
        offset, (slope, intercept) = header.get_data_offset(), header.get_slope_inter()
    if offset > MAX_HEADER_BYTES:
        cause = f"the header's extensions take more than {MAX_HEADER_BYTES >> 20} MB"
        raise RefusalError(cause, "Save it again without them", path)
    if isinstance(header, nib.Nifti1Header):
        scale = in_millimetres(spacing, _UNITS.get(int(header["xyzt_units"]) % 8, "mm"))
        affine = _nifti_affine(header, spacing, path)
        affine = None if affine is None else scale_and_shift(scale) @ affine
        offset = offset if pair else max(offset, header.single_vox_offset)
    else:
        scale, affine = 1, _spm_affine(path)
    with unpacked(voxel_file) as stream:
        layout = (shape, dtype, offset, slope or 1, intercept or 0)
        yield Volume(shape, affine, raw_slices(stream, layout, voxel_file), spacing * scale)
        check_trailer(stream, voxel_file)


@contextmanager
def open_mgh(path: Path) -> Iterator[Volume]:
    with unpacked(path) as stream:
        block = _start(stream, mghformat.header_dtype.itemsize, path)
        with reading(path, *_HEADER_DAMAGE):
            (written,) = np.frombuffer(block, mghformat.header_dtype, count=1)
            header = mghformat.MGHHeader(block, check=False)
            header.check_fix(_UNHEARD)
            shape, dtype = tuple(map(int, header.get_data_shape())), header.get_data_dtype()
        affine = np.array(header.get_affine(), float) if written["goodRASFlag"] > 0 else None
        slices = raw_slices(stream, (shape, dtype, mghformat.DATA_OFFSET), path)
        yield Volume(shape, affine, slices, np.array(written["delta"], float))
        check_trailer(stream, path)


def _start(stream: Any, size: int, path: Path) -> bytes:
    with reading(path, *UNPACKING_DAMAGE):
        return bytes(stream.read(size))


def _nifti_affine(header: Any, spacing: Array, path: Path) -> Array | None:
    sform = header.get_sform(coded=True)[0]
    with reading(path, *_HEADER_DAMAGE):
        qform = header.get_qform(coded=True)[0]
    if sform is None:
        return None if qform is None else np.where([*(spacing != 0), True], qform, 0.0)
    finite = qform is not None and np.isfinite([sform, qform]).all()
    if finite and np.linalg.det(sform) * np.linalg.det(qform) < 0:
        raise RefusalError(
            "the header's sform and qform disagree on which side is left", CONVERT_AGAIN, path
        )
    return np.asarray(sform, float)


def _spm_affine(path: Path) -> Array | None:
    """From the `mat` in SPM's file beside an Analyze image. SPM99's `M` leaves left unknown."""
    if (file := beside(path, [".mat"])) is None:
        return None
    from scipy.io import loadmat, matlab

    matrix = None
    # FSL keeps other matrices, as text, under the same name.
    with suppress(matlab.MatReadError, OSError, ValueError, TypeError, IndexError):
        matrix = loadmat(file, variable_names=["mat"]).get("mat")
    if matrix is None or matrix.size != 16 or matrix.dtype.kind not in "uif":
        return None
    return np.asarray(matrix.reshape(4, 4) @ scale_and_shift(shift=1))  # MATLAB counts from 1
