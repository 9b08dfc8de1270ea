"""The scans in a folder: files, FreeSurfer subjects, a BIDS data set or DICOM examinations."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from HippoADLib.imaging.formats import SUFFIXES
from HippoADLib.results import files

FREESURFER_SCAN = Path("mri", "orig.mgz")
# What BIDS keeps beside the anatomy.
_NOT_T1 = {"func", "dwi", "fmap", "perf", "pet", "derivatives", "sourcedata", "fsaverage"}
_DICOM_ENDING = re.compile(r"(\.(dcm|dic|dicom|ima|mr|.*\d))?", re.IGNORECASE)


def scan_in(path: Path) -> Path:
    """The scan of a FreeSurfer subject; any other path as it is."""
    return path / FREESURFER_SCAN if os.path.isfile(path / FREESURFER_SCAN) else path  # noqa: PTH113


def find_scans(folder: Path, deep: bool = False) -> list[Path]:
    """Below a folder that has scan files of its own, only subjects are taken, unless `deep`."""
    return [*_files(folder, deep), *_examinations(folder)]


def name_of(image: Path, top: Path | None = None) -> str:
    """The file's or the subject's name, after those of its folders below `top` that it lacks."""
    image, ending = image.absolute(), ""
    if image.parent.name == "mri" and image.suffix == ".mgz":
        ending = "" if image.name == FREESURFER_SCAN.name else f"_{image.stem}"
        image = image.parent.parent
    suffix = next((s for s in SUFFIXES if image.name.lower().endswith(s)), "")
    name = image.name[: len(image.name) - len(suffix)] + ending
    folders = image.relative_to(top.absolute()).parts[:-1] if top else ()
    return "_".join([*(part for part in folders if part not in name and part != "anat"), name])


def _files(folder: Path, deep: bool) -> Iterator[Path]:
    children = _children(folder)
    # A header and image pair is one scan.
    own = [
        c
        for c in children
        if c.name.lower().endswith(SUFFIXES) and c.suffix.lower() not in (".hdr", ".par", ".head")
    ]
    if folder.name == "anat" and any(file.name.startswith("sub-") for file in own):
        own = [file for file in own if "_T1w." in file.name]
    wanted = set(own)
    for child in children:
        # A folder that cannot be read is listed, so that it gets its row.
        closed = child.is_dir() and not os.access(child, os.R_OK | os.X_OK)
        if child in wanted or closed or scan_in(child) != child:
            yield scan_in(child)
        elif (deep or not own) and _may_hold_scans(child):
            yield from _files(child, deep)


def _examinations(top: Path) -> list[Path]:
    """One folder for each DICOM examination, or its series' folders where it has none."""
    studies = {
        folder: study for folder in _folders(top) if (study := _study_in(folder)) is not None
    }
    series: dict[str, list[Path]] = {}
    below: dict[Path, set[str]] = {}
    for folder, study in studies.items():
        series.setdefault(study, []).append(folder)
        for above in (folder, *folder.parents):
            below.setdefault(above, set()).add(study)
    common = {study: Path(os.path.commonpath(folders)) for study, folders in series.items()}
    return sorted(
        folder
        for study, folders in series.items()
        for folder in ([common[study]] if len(below[common[study]]) == 1 else folders)
    )


def _folders(top: Path) -> Iterator[Path]:
    yield top
    for child in filter(_may_hold_scans, _children(top)):
        if scan_in(child) == child:
            yield from _folders(child)


def _study_in(folder: Path) -> str | None:
    likely = [c for c in _children(folder) if _DICOM_ENDING.fullmatch(c.suffix) and c.is_file()]
    if not likely:
        return None
    from HippoADLib.imaging.dicom_files import examination_in

    return examination_in(likely)


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except PermissionError:
        return []


def _may_hold_scans(path: Path) -> bool:
    if not path.is_dir() or path.name in _NOT_T1:
        return False
    loops = path.is_symlink() and path.resolve() in (path.parent.resolve() / "_").parents
    return not (loops or any(os.path.exists(path / n) for n in (files.LOCK, files.RESULT)))  # noqa: PTH110
