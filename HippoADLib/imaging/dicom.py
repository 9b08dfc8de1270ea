"""Reading one DICOM volume. Only its geometry, its voxels and `DicomFacts` leave the headers."""

import tempfile
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from HippoADLib.errors import RefusalError, UnreadableError, damaged, reading
from HippoADLib.imaging.dicom_files import Dataset, DicomFile, parsing, value_of
from HippoADLib.imaging.dicom_frames import Frame, frames_of
from HippoADLib.imaging.dicom_series import choose_series
from HippoADLib.imaging.formats import check_shape
from HippoADLib.imaging.image import RAS_TO_LPS, Array
from HippoADLib.imaging.volume import Volume, not_grey

# Headers round positions to about 0.01 mm; a missing slice moves its neighbours by half a slice.
SAME_PLACE_MM = 0.02
SLICE_TOLERANCE = 0.1
# JPEG stores about two voxels in a byte without loss, and twenty with it. A blank slice is small.
MAX_VOXELS_PER_BYTE = 100
_PIXELS = (
    "SamplesPerPixel", "PhotometricInterpretation", "PlanarConfiguration", "NumberOfFrames", "Rows",
    "Columns", "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation", "PixelData",
)  # fmt: skip
_SECONDARY_CAPTURE = "1.2.840.10008.5.1.4.1.1.7.3"
_EXPORT_AGAIN = "Export the whole series again"


def read_dicom(files: Iterable[DicomFile], number: int | None, path: Path) -> Volume | None:
    """The series of that `number`, or else the T1. None if no file is a DICOM image."""
    frames, unread = [], []
    for file in files:
        try:
            frames += frames_of(file)
        except UnreadableError as error:
            unread.append(error)  # if it is a slice of the chosen series, it leaves a gap
    if not frames and unread:
        raise unread[0]
    if not frames:
        return None
    stack = choose_series(frames, number, path)
    places = _by_place(stack.frames, path)
    first = places[0][0]
    shape = (*first.size, len(places))
    check_shape(shape, path)
    stored_bytes = sum(file.size for file in {frame.file for frame in stack.frames})
    if np.prod(shape) > MAX_VOXELS_PER_BYTE * stored_bytes:
        raise damaged(path)

    to_lps = np.eye(4)
    to_lps[:3, :2] = np.reshape(first.axes, (2, 3)).T * first.spacing_mm
    to_lps[:3, 2] = _slice_step(np.array([place[0].position for place in places]), path)
    to_lps[:3, 3] = first.position
    decoded = lru_cache(maxsize=1)(_decoded)

    def slices(start: int, stop: int) -> Array:
        wanted = [frame for place in places[start:stop] for frame in place]
        wanted.sort(key=lambda frame: id(frame.file))  # so that each file is decoded once
        values = {frame: _rescaled(decoded(frame.file), frame) for frame in wanted}
        for kept, *copies in places[start:stop]:
            if any(not np.array_equal(values[kept], values[copy]) for copy in copies):
                cause = "the DICOM series holds several volumes, not one"
                raise RefusalError(cause, "Use a 3D T1-weighted scan", path)
        return np.stack([values[place[0]] for place in places[start:stop]]).T

    return Volume(shape, RAS_TO_LPS @ to_lps, slices, dicom=stack.heading.facts)


def _by_place(frames: Sequence[Frame], path: Path) -> list[list[Frame]]:
    """In the order of their positions, with the copies of a slice together."""
    for field, name in (("axes", "orientation"), ("position", "position"), ("spacing_mm", "size")):
        if not all(getattr(frame, field) for frame in frames):
            raise RefusalError(
                f"the DICOM header does not give the {name} of the voxels",
                "Export the original series again, without removing its geometry",
                path,
            )
    depths = np.array([f.position for f in frames]) @ np.cross(*np.reshape(frames[0].axes, (2, 3)))
    order = np.argsort(depths, kind="stable")
    starts = np.flatnonzero(np.diff(depths[order]) > SAME_PLACE_MM) + 1
    return [[frames[index] for index in place] for place in np.split(order, starts)]


def _slice_step(positions: Array, path: Path) -> Array:
    steps = np.diff(positions, axis=0)
    step = steps.mean(0)
    if np.linalg.norm(steps - step, axis=1).max() > SLICE_TOLERANCE * np.linalg.norm(step):
        cause = "the DICOM slices are unevenly spaced, so one is missing or damaged"
        raise RefusalError(cause, _EXPORT_AGAIN, path)
    return np.asarray(step)


def _rescaled(pixels: Array, frame: Frame) -> Array:
    if frame.index >= len(pixels) or pixels.shape[1:] != frame.size[::-1]:
        raise damaged(frame.file.path)
    slope, intercept = frame.rescale
    return np.asarray(pixels[frame.index] * np.float32(slope) + np.float32(intercept), np.float32)


def _decoded(file: DicomFile) -> Array:
    """(frames, rows, columns), as stored."""
    dataset = file.whole(_PIXELS)
    if dataset is None or "PixelData" not in dataset:
        raise damaged(file.path)
    if value_of(dataset, "SamplesPerPixel", file.path) not in (1, None):
        raise not_grey(file.path)
    syntax = value_of(dataset.file_meta, "TransferSyntaxUID", file.path)
    if syntax is None:
        dataset.file_meta.TransferSyntaxUID = "1.2.840.10008.1.2"  # implicit, little-endian
    if syntax and syntax.startswith("1.2.840.10008.1.2.4."):
        pixels = _decompressed(dataset, syntax, file.path)
    else:
        with parsing(file.path):
            pixels = dataset.pixel_array
    return np.asarray(pixels).reshape(-1, *pixels.shape[-2:])


def _decompressed(dataset: Dataset, syntax: str, path: Path) -> Array:
    """JPEG, for which SimpleITK has the decoders. Its file holds the pixels and nothing else."""
    import pydicom
    import SimpleITK as sitk

    bare = pydicom.Dataset({dataset[k].tag: dataset[k] for k in _PIXELS if k in dataset})
    bare.file_meta = pydicom.dataset.FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = syntax
    bare.SOPClassUID = bare.file_meta.MediaStorageSOPClassUID = _SECONDARY_CAPTURE
    bare.SOPInstanceUID = bare.file_meta.MediaStorageSOPInstanceUID = "1.2.3"
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pixels.dcm")
        pydicom.dcmwrite(file, bare, enforce_file_format=True)
        with reading(path, RuntimeError):
            image = sitk.ReadImage(str(file), imageIO="GDCMImageIO")
    return np.asarray(sitk.GetArrayFromImage(image))
