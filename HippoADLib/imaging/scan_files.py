"""The files that make up one scan."""

import re
from collections.abc import Sequence
from pathlib import Path

from HippoADLib.imaging.formats import PAIRS, split_suffix

# More than the text at the start of any NRRD or MetaImage file.
HEADER_BYTES = 2**20
_DATA_FILE = re.compile(r"^(?:data ?file:|ElementDataFile *=) *(?!LOCAL\b)(\S.*)$", re.M | re.I)


def files_of_scan(path: Path) -> list[Path]:
    """Every file whose content can change what is read from `path`. Raises `OSError`."""
    if path.name.upper() == "DICOMDIR":
        path = path.parent
    suffix = split_suffix(path.name)[1]
    if path.is_dir():
        from HippoADLib.imaging.dicom_folders import dicom_below

        return dicom_below(path)
    if pair := pair_of(path):
        return [*pair, *filter(None, [beside(path, [".mat"])])]
    if suffix in (".nhdr", ".mhd"):
        named = _DATA_FILE.findall(text_header(path))
        return [path, *(path.parent / name.strip() for name in named)]
    if suffix:
        return [path]
    from HippoADLib.imaging.dicom_folders import series_beside

    return series_beside(path)


def pair_of(path: Path) -> tuple[Path, Path] | None:
    """The header's file and the voxels', given either. One that is missing gets its usual name."""
    stem, suffix = split_suffix(path.name)
    for header, voxels in PAIRS:
        if suffix in header:
            return path, beside(path, voxels) or path.with_name(stem + voxels[0])
        if suffix in voxels:
            return beside(path, header) or path.with_name(stem + header[0]), path
    return None


def beside(path: Path, suffixes: Sequence[str]) -> Path | None:
    """The file of the same name with one of these suffixes, in small letters or capitals."""
    stem = split_suffix(path.name)[0]
    spellings = (s for each in suffixes for s in (each, each.upper().replace("GZ", "gz")))
    return next((f for s in spellings if (f := path.with_name(stem + s)).is_file()), None)


def text_header(path: Path) -> str:
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        return file.read(HEADER_BYTES)
