"""Reading one DICOM series, classic or enhanced. Only geometry and voxels leave this file."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from HippoADLib.errors import RefusalError, UnreadableError
from HippoADLib.imaging.image import RAS_TO_LPS, Array

_POSITION = "0020|0032"
# Headers round positions to about 0.01 mm; a missing slice moves its neighbours by half a slice.
SLICE_TOLERANCE = 0.1


def read_dicom(
    path: Path, check_shape: Callable[[Sequence[int], Path], None]
) -> tuple[Array, Array]:
    """The voxels and the voxel-to-RAS matrix of a folder that holds one series, or of one file."""
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    files = _series_in(path) if path.is_dir() else [str(path)]
    reader = sitk.ImageSeriesReader()
    reader.SetImageIO("GDCMImageIO")
    reader.SetFileNames(files)
    reader.MetaDataDictionaryArrayUpdateOn()

    first = sitk.ImageFileReader()
    first.SetImageIO("GDCMImageIO")
    first.SetFileName(files[0])
    try:
        first.ReadImageInformation()
    except RuntimeError as error:
        raise _not_a_scan(path) from error
    width, height, frames = first.GetSize()
    several = (len(files),) if frames > 1 else ()
    check_shape((width, height, frames if several else len(files), *several), path)

    image = first.Execute() if frames > 1 else reader.Execute()
    to_lps = np.eye(4)
    to_lps[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    to_lps[:3, 3] = image.GetOrigin()
    if frames == 1:
        positions = [reader.GetMetaData(i, _POSITION).split("\\") for i in range(len(files))]
        to_lps[:3, 2] = _slice_step(np.array(positions, float), path)
    return sitk.GetArrayFromImage(image).T, RAS_TO_LPS @ to_lps


def _series_in(folder: Path) -> list[str]:
    """The files of the folder's one series, in the order of their slices."""
    found = [
        sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(place), series)
        for place in (folder, *(p for p in sorted(folder.rglob("*")) if p.is_dir()))
        for series in sitk.ImageSeriesReader.GetGDCMSeriesIDs(str(place))
    ]
    if not found:
        raise _not_a_scan(folder)
    if len(found) > 1:
        raise RefusalError(
            f"the folder holds {len(found)} DICOM series",
            "Name a folder that holds only the T1-weighted one",
            folder,
        )
    return list(found[0])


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


def _not_a_scan(path: Path) -> UnreadableError:
    return UnreadableError(
        "not a NIfTI, MGZ, NRRD or DICOM scan",
        "Name a .nii, .nii.gz, .mgz or .nrrd file, or a DICOM folder",
        path,
    )
