"""Finding the series in a DICOM folder, and choosing the T1 among them.

A description is free text that can hold a name, so it is matched here and never shown.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import SimpleITK as sitk

from HippoADLib.errors import RefusalError, UnreadableError

_NUMBER, _STUDY, _MODALITY, _IMAGE_TYPE = "0020|0011", "0020|000d", "0008|0060", "0008|0008"
_DESCRIPTIONS = ("0008|103e", "0018|1030", "0018|0024", "0018|9005", "0008|9209")
_T1 = re.compile(r"t1|mp-?rage|spgr|bravo|tfl3d", re.IGNORECASE)
# After contrast agent, and as a map of T1 times, a scan is not what the models know.
_OTHER = re.compile(
    r"t2|flair|dwi|dti|swi|bold|scout|locali[sz]er|survey|map|gad|(\b|_)(gd|km|ce|post)(\b|_)|\+c",
    re.IGNORECASE,
)
# A brain at 2.5 mm takes more than this; localisers and clinical 2D stacks have fewer.
MIN_SLICES = 50


@dataclass(frozen=True)
class Series:
    """`files` are in the order of their slices. `size` is columns, rows and slices."""

    files: tuple[str, ...]
    number: int | None
    study: str
    size: tuple[int, int, int]
    could_be_t1: bool
    named_t1: bool

    def __str__(self) -> str:
        columns, rows, slices = self.size
        kind = ", T1" if self.could_be_t1 and self.named_t1 else ""
        return f"{self.number} ({slices} slices of {columns} by {rows}{kind})"


def choose_series(path: Path, number: int | None) -> Series:
    """Of a folder or of one file. Without `number`, the only series, or else the only T1."""
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    found = list(_series_in(path)) if path.is_dir() else [_described((str(path),), path)]
    if not found:
        raise _not_a_scan(path)
    if number is not None:
        chosen = [series for series in found if series.number == number]
    elif len(found) == 1:
        chosen = found
    else:
        chosen = [series for series in found if series.could_be_t1]
        chosen = [series for series in chosen if series.named_t1] or chosen
    if len({series.study for series in found}) > 1 and number is None:
        raise RefusalError(
            "the folder holds more than one examination", "Name the folder of one of them", path
        )
    if len(chosen) != 1:
        listed = ", ".join(map(str, sorted(found, key=lambda series: series.number or 0)))
        doubt = "which is the T1 is not plain" if number is None else f"{number} names no one"
        raise RefusalError(
            f"there are {len(found)} DICOM series, and {doubt}: {listed}",
            "Choose one by its number with --series, or name a folder that holds only that one",
            path,
        )
    return chosen[0]


def study_of(files: Sequence[Path]) -> str | None:
    """Which examination the first DICOM file among these belongs to."""
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    for file in files:
        with suppress(UnreadableError):
            return _described((str(file),), file).study
    return None


def header_of(file: str, path: Path) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetImageIO("GDCMImageIO")
    reader.SetFileName(_for_itk(file, path))
    try:
        reader.ReadImageInformation()
    except RuntimeError:
        raise _not_a_scan(path) from None  # ITK's own text may quote the header
    return reader


def _series_in(folder: Path) -> Iterator[Series]:
    for place in (folder, *(p for p in sorted(folder.rglob("*")) if p.is_dir())):
        for name in sitk.ImageSeriesReader.GetGDCMSeriesIDs(_for_itk(str(place), folder)):
            files = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(place), name)
            try:
                yield _described(files, folder)
            except UnreadableError:
                continue  # a report or a screenshot that has no voxels


def _described(files: tuple[str, ...], path: Path) -> Series:
    header = header_of(files[0], path)

    def tag(key: str) -> str:
        return str(header.GetMetaData(key)).strip() if header.HasMetaDataKey(key) else ""

    columns, rows, frames = header.GetSize()
    files = tuple(_for_itk(file, path) for file in files)
    slices, words = frames * len(files), " ".join(map(tag, _DESCRIPTIONS))
    could_be_t1 = (
        tag(_MODALITY) == "MR"
        and slices >= MIN_SLICES
        and not tag(_IMAGE_TYPE).startswith("DERIVED")
        and not _OTHER.search(words)
    )
    number = int(tag(_NUMBER)) if tag(_NUMBER).isdecimal() else None
    size = (columns, rows, slices)
    return Series(files, number, tag(_STUDY), size, could_be_t1, bool(_T1.search(words)))


def _for_itk(name: str, path: Path) -> str:
    """Given a name that is not UTF-8, SimpleITK ends the process."""
    if re.search("[\ud800-\udfff]", name):
        raise UnreadableError("a name in it is not UTF-8", "Rename it", path)
    return name


def _not_a_scan(path: Path) -> UnreadableError:
    return UnreadableError(
        "not a NIfTI, MGZ, NRRD or DICOM scan",
        "Name a .nii, .nii.gz, .mgz or .nrrd file, or a DICOM folder",
        path,
    )
