"""What a DICOM header says of each of its slices, whether the file is classic or enhanced."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from HippoADLib.errors import damaged
from HippoADLib.imaging.dicom_files import Dataset, DicomFile, text_of, value_of
from HippoADLib.imaging.volume import DicomFacts

# Each field that can differ between frames, and the group in which an enhanced file keeps it.
_GROUPS = {
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "PixelSpacing": "PixelMeasuresSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "EffectiveEchoTime": "MREchoSequence",
    "FrameType": "MRImageFrameTypeSequence",
    "ComplexImageComponent": "MRImageFrameTypeSequence",
}
_SEQUENCE_NAMES = ("ProtocolName", "SequenceName", "PulseSequenceName", "AcquisitionContrast")
# GE says in a field of its own, which follows its maker's name, what an image holds.
_GE_COMPONENT = ("00430010", "0043102F")
_GE_COMPONENTS = {"1": "PHASE", "2": "REAL", "3": "IMAGINARY"}
_FIELDS = (
    *_GROUPS, *_SEQUENCE_NAMES, "SpecificCharacterSet", "ImageType", "StudyDate", "Modality",
    "SeriesDescription", "PatientID", "PatientBirthDate", "PatientSex", "PatientAge", "EchoTime",
    "EchoNumbers", "ContrastBolusAgent", "ContrastBolusAgentSequence", "StudyInstanceUID",
    "SeriesNumber", "NumberOfFrames", "Rows", "Columns", "SamplesPerPixel",
    "SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence", *_GE_COMPONENT,
)  # fmt: skip
_NO_AGENT = re.compile(r"\W*(no?|none|nein|n/?a|null|0+(\.0+)?|false|no contrast)?\W*", re.I)
_PER_YEAR = {"Y": 1, "": 1, "M": 12, "W": 365.25 / 7, "D": 365.25}
# Anonymisers write 000Y, 999Y or a birth in 1900.
AGES = (1, 110)


@dataclass(frozen=True, repr=False)
class Heading:
    """What the slices of a series share. `patient` and the words can name a person.

    `description` is the series' own, and `sequence` what the scanner calls its protocol.
    """

    patient: str
    modality: str
    description: str
    sequence: str
    facts: DicomFacts


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """One slice, the `index`th of its file. `kind` holds the words of its image type.

    `axes` are the directions of a row and of a column, and `spacing_mm` is along them, in LPS.
    """

    file: DicomFile
    index: int
    heading: Heading
    study: str
    has_agent: bool
    size: tuple[int, int]
    kind: frozenset[str]
    echo: tuple[float, ...]
    position: tuple[float, ...] = ()
    axes: tuple[float, ...] = ()
    spacing_mm: tuple[float, ...] = ()
    rescale: tuple[float, float] = (1, 0)


def frames_of(file: DicomFile) -> list[Frame]:
    """None for what is not DICOM, or holds no image, as a report or a DICOMDIR."""
    header = file.header(_FIELDS)
    if header is None:
        return []
    size = (*_numbers(header, "Columns", file, 1), *_numbers(header, "Rows", file, 1))
    if len(size) != 2:
        return []
    own = value_of(header, "PerFrameFunctionalGroupsSequence", file.path) or ()
    shared = value_of(header, "SharedFunctionalGroupsSequence", file.path) or ()
    (count,) = _numbers(header, "NumberOfFrames", file, 1) or (1,)
    if own and len(own) != count:
        raise damaged(file.path)
    heading, study = _heading(header, file), text_of(header, "StudyInstanceUID", file.path)
    has_agent = bool(value_of(header, "ContrastBolusAgentSequence", file.path)) or not (
        _NO_AGENT.fullmatch(text_of(header, "ContrastBolusAgent", file.path))
    )
    maker, code = (text_of(header, field, file.path) for field in _GE_COMPONENT)
    of_ge = _GE_COMPONENTS.get(code, "") if maker.startswith("GEMS") else ""

    def frame(index: int, groups: list[Dataset]) -> Frame:
        def holder(keyword: str) -> Dataset:
            found = (value_of(group, _GROUPS[keyword], file.path) for group in groups)
            return next((each[0] for each in found if each), header)

        def numbers(keyword: str, length: int) -> tuple[float, ...]:
            return _numbers(holder(keyword), keyword, file, length)

        kind = text_of(holder("FrameType"), "FrameType", file.path)
        kind = kind or text_of(header, "ImageType", file.path)
        component = text_of(holder("ComplexImageComponent"), "ComplexImageComponent", file.path)
        echo_ms = numbers("EffectiveEchoTime", 1) or _numbers(header, "EchoTime", file, 1)
        (slope,), (intercept,) = (
            numbers("RescaleSlope", 1) or (1,),
            numbers("RescaleIntercept", 1) or (0,),
        )
        return Frame(
            file,
            index,
            heading,
            study,
            has_agent,
            (int(size[0]), int(size[1])),
            frozenset(f"{kind} {component} {of_ge}".upper().split()),
            (*(round(ms, 1) for ms in echo_ms), *_numbers(header, "EchoNumbers", file, 1)),
            # Without a group for each frame, one position cannot serve several.
            numbers("ImagePositionPatient", 3) if own or count == 1 else (),
            numbers("ImageOrientationPatient", 6),
            numbers("PixelSpacing", 2)[::-1],
            (slope or 1, intercept),
        )

    return [frame(n, [each, *shared]) for n, each in enumerate(own)] or [frame(0, [*shared])]


def _heading(header: Dataset, file: DicomFile) -> Heading:
    def text(keyword: str) -> str:
        return text_of(header, keyword, file.path)

    day, sex = _date(text("StudyDate")), text("PatientSex").upper()
    age = _age(text("PatientAge"), _date(text("PatientBirthDate")), day)
    number = next(map(int, _numbers(header, "SeriesNumber", file, 1)), None)
    return Heading(
        text("PatientID"),
        text("Modality"),
        text("SeriesDescription") or text("ProtocolName"),
        " ".join(map(text, _SEQUENCE_NAMES)),
        DicomFacts(number, age, sex if sex in ("M", "F") else "", day),
    )


def _age(text: str, born: datetime.date | None, day: datetime.date | None) -> float | None:
    """In whole years where it comes from the birth date, which it must not give away."""
    years = 0.0
    if written := re.fullmatch(r"(\d+) ?([YMWD]?)", text.upper()):
        years = int(written[1]) / _PER_YEAR[written[2]]
    elif born and day and born.year > 1901:
        years = (day - born).days // 365.25
    return years if AGES[0] <= years <= AGES[1] else None


def _date(text: str) -> datetime.date | None:
    with suppress(ValueError):
        return datetime.date.fromisoformat(text.replace(".", ""))
    return None


def _numbers(dataset: Dataset, keyword: str, file: DicomFile, length: int) -> tuple[float, ...]:
    """Empty unless the field holds that many finite numbers."""
    value: Any = value_of(dataset, keyword, file.path)
    if value is None:
        return ()
    try:
        found = np.array(value, float).ravel()
    except (ValueError, TypeError):
        return ()
    return tuple(found.tolist()) if len(found) == length and np.isfinite(found).all() else ()
