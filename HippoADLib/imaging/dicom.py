"""Reading one DICOM series, classic or enhanced. Only geometry and voxels leave this file."""

import math
import warnings
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from HippoADLib.errors import RefusalError, reading
from HippoADLib.imaging.dicom_series import choose_series, header_of
from HippoADLib.imaging.formats import check_shape
from HippoADLib.imaging.image import RAS_TO_LPS, Array

_POSITION = "0020|0032"
# Headers round positions to about 0.01 mm; a missing slice moves its neighbours by half a slice.
SLICE_TOLERANCE = 0.1
# JPEG stores about two voxels in a byte without loss, and twenty with it.
MAX_VOXELS_PER_BYTE = 100


def read_dicom(path: Path, number: int | None) -> tuple[Array, Array]:
    """The voxels and the voxel-to-RAS matrix of one file, or of one series in a folder."""
    series = choose_series(path, number)
    files, first = series.files, header_of(series.files[0], path)
    enhanced = first.GetSize()[2] > 1
    check_shape((*first.GetSize(), len(files)) if enhanced else series.size, path)
    if math.prod(series.size) > MAX_VOXELS_PER_BYTE * sum(Path(f).stat().st_size for f in files):
        raise ValueError("the header claims more voxels than the files can hold")

    reader = sitk.ImageSeriesReader()
    reader.SetImageIO("GDCMImageIO")
    reader.SetFileNames(files)
    reader.MetaDataDictionaryArrayUpdateOn()
    if enhanced:
        return _by_frames(sitk.GetArrayFromImage(first.Execute()).T, files[0], path)
    image, to_lps = reader.Execute(), np.eye(4)
    to_lps[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    to_lps[:3, 3] = image.GetOrigin()
    positions = [reader.GetMetaData(i, _POSITION).split("\\") for i in range(len(files))]
    to_lps[:3, 2] = _slice_step(np.array(positions, float), path)
    return sitk.GetArrayFromImage(image).T, RAS_TO_LPS @ to_lps


def _by_frames(data: Array, file: str, path: Path) -> tuple[Array, Array]:
    """By each frame's own position. Where they are uneven, SimpleITK makes up a geometry."""
    import pydicom

    with (
        reading(
            path,
            AttributeError,
            EOFError,
            LookupError,
            RuntimeError,
            TypeError,
            ValueError,
            pydicom.errors.InvalidDicomError,
        ),
        warnings.catch_warnings(action="ignore"),  # which would quote the header
    ):
        header = pydicom.dcmread(file, stop_before_pixels=True)
        frames = header.PerFrameFunctionalGroupsSequence
        groups = (frames[0], *header.get("SharedFunctionalGroupsSequence", ()))
        planes, pixels = (
            next(group[name][0] for group in groups if name in group)
            for name in ("PlaneOrientationSequence", "PixelMeasuresSequence")
        )
        axes = np.array(planes.ImageOrientationPatient, float).reshape(2, 3)
        spacing_mm = np.array(pixels.PixelSpacing, float)[::-1]
        positions = np.array(
            [f.PlanePositionSequence[0].ImagePositionPatient for f in frames], float
        )
    if len(positions) != data.shape[2]:
        raise ValueError("the frames and their positions differ in number")
    order = np.argsort(positions @ np.cross(*axes))
    to_lps = np.eye(4)
    to_lps[:3] = np.c_[
        axes.T * spacing_mm, _slice_step(positions[order], path), positions[order[0]]
    ]
    return np.asfortranarray(data[..., order]), RAS_TO_LPS @ to_lps


def _slice_step(positions: Array, path: Path) -> Array:
    """SimpleITK only warns of uneven slices, and spreads the rest evenly."""
    steps = np.diff(positions, axis=0)
    step = steps.mean(0)
    if np.linalg.norm(steps - step, axis=1).max() > SLICE_TOLERANCE * np.linalg.norm(step):
        raise RefusalError(
            "the DICOM slices are unevenly spaced, so one is missing or doubled",
            "Export the whole series again",
            path,
        )
    return np.asarray(step)
