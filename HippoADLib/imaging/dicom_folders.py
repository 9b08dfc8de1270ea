"""Telling from a few fields of their headers which DICOM files belong together."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from HippoADLib.errors import HippoADError
from HippoADLib.imaging.dicom_files import DicomFile, may_be_dicom, text_of
from HippoADLib.imaging.dicom_frames import frames_of
from HippoADLib.imaging.dicom_series import choose_series

_VISIT = ("PatientID", "StudyDate")
_SERIES = (*_VISIT, "SeriesNumber", "SeriesDescription")
_UIDS = ("StudyInstanceUID", "SeriesInstanceUID")
# So many files of a folder are looked at to see whether it mixes people.
SAMPLED_FILES = 5


def dicom_below(folder: Path) -> list[Path]:
    """Without the notes, thumbnails and results that come to lie among the slices."""
    found = filter(may_be_dicom, sorted(folder.rglob("*")))
    return [path for path in found if not DicomFile.at(path).is_other_format()]


def series_beside(path: Path) -> list[Path]:
    """The files of this one's folder that are of its series; the file alone if it is not DICOM."""
    fields = (*_SERIES, *_UIDS)
    if (own := _texts(path, (*fields, "NumberOfFrames"))) is None:
        return [path]
    near = {file: _texts(file, fields) for file in path.parent.iterdir() if may_be_dicom(file)}
    same = {file for file, texts in near.items() if texts == own[:-1]}
    if len(same) <= 2 and own[-1] in ("", "1"):  # some exports give each slice UIDs of its own
        count = len(_SERIES)
        same = {file for file, texts in near.items() if texts and texts[:count] == own[:count]}
    return sorted({path, *same})


def examination_in(files: Sequence[Path]) -> str | None:
    """Which examination the first DICOM image among these belongs to."""
    for file in filter(may_be_dicom, files):
        found = _texts(file, ("Rows", *_VISIT, "StudyInstanceUID"))
        if found and found[0]:
            return " ".join(found[1:])
    return None


def one_slice_for_each_visit(files: Sequence[Path]) -> list[Path]:
    """Where a folder mixes people or days, a file of each one's T1. Otherwise none."""
    sampled = [*files[:: max(1, len(files) // SAMPLED_FILES)], files[-1]]
    if len(_by_visit(sampled)) < 2:
        return []
    return [_slice_of_t1(own) for own in _by_visit(files).values()]


def _by_visit(files: Sequence[Path]) -> dict[tuple[str, ...], list[Path]]:
    visits: dict[tuple[str, ...], list[Path]] = {}
    for file in filter(may_be_dicom, files):
        found = _texts(file, ("Rows", *_VISIT))
        if found and found[0]:
            visits.setdefault(found[1:], []).append(file)
    return visits


def _slice_of_t1(files: Sequence[Path]) -> Path:
    """Where that is not plain, the folder, whose reading then says what is wrong."""
    with suppress(HippoADError):
        if frames := [frame for file in files for frame in frames_of(DicomFile.at(file))]:
            return choose_series(frames, None, files[0]).frames[0].file.path
    return files[0].parent


def _texts(path: Path, keywords: Sequence[str]) -> tuple[str, ...] | None:
    with suppress(HippoADError):
        if (header := DicomFile.at(path).header(keywords)) is not None:
            return tuple(text_of(header, keyword, path) for keyword in keywords)
    return None
