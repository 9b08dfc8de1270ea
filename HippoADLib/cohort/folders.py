"""The scans in a folder: files, FreeSurfer subjects, a BIDS data set or DICOM examinations."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from HippoADLib.cohort.examinations import examinations
from HippoADLib.cohort.folder_files import scan_files_in
from HippoADLib.cohort.walking import FREESURFER_SCAN, children, is_document, scan_in, subfolders
from HippoADLib.imaging.formats import ZIP_SUFFIX, split_suffix

_LABELS = r"(labels?|masks?|segs?|segmentations?)(tr|ts)?"
# Folders that stand beside people's and are nobody's.
_NOBODY = re.compile(
    rf"{_LABELS}|code|scripts?|docs?|notes|logs?|stimuli|qc|phenotype|beh|eeg|meg|results?|"
    r"out(puts?)?|reports?|tmp|temp|ses-.*",
    re.IGNORECASE,
)
# Archives and images that may well hold a person's scan.
_UNREAD_SUFFIX = re.compile(r"\.(rar|7z|tar|tgz|tar\.gz|vmr|gipl|fdf|nii\.\w+)$", re.IGNORECASE)
# One person's folder may have two with scans, as of a T1 and its repeat.
MIN_PEOPLE_IN_SUBFOLDER = 3


def find_scans(folder: Path, deep: bool = False) -> list[Path]:
    """Unless `deep`, the folders beside a scan file are taken only if they look like people's."""
    return [*_files(folder, deep), *examinations(folder)]


def without_scans(top: Path, scans: Sequence[Path]) -> list[Path]:
    """The folders and files that stand among the people's, and in which no scan was found."""
    taken = {path for scan in scans for path in (scan, *scan.parents)}
    holders = {path.parent for path in taken if top in path.parents}
    found = [path for folder in holders for path in _passed_over(folder, taken, folder == top)]
    whole = set(scans)  # an examination's folder may hold anything
    return sorted(path for path in found if whole.isdisjoint(path.parents))


def _passed_over(folder: Path, taken: set[Path], is_top: bool) -> Iterator[Path]:
    """Of the folder's own children. `taken` are the scans and the folders above them."""
    beside = [child for child in children(folder) if child in taken]
    folders = [child.name for child in beside if child.is_dir()]
    names = {*folders, *(_stem(child) for child in beside if split_suffix(child.name)[1])}
    patterns = set(map(_pattern, names))
    # Where people's names follow no pattern, any folder with something in it may be a person's.
    of_people = len(folders) >= (1 if is_top else MIN_PEOPLE_IN_SUBFOLDER)
    for child in subfolders(folder):
        person = _pattern(child.name) in patterns or (of_people and children(child, hidden=True))
        if person and child not in taken and not _NOBODY.fullmatch(child.name):
            yield child
    for child in children(folder):
        known = split_suffix(child.name)[1] or is_document(child.name) or child.is_dir()
        scan = _pattern(_stem(child)) in patterns or _UNREAD_SUFFIX.search(child.name)
        if scan and not known and child not in taken and _stem(child) not in names:
            yield child


def name_of(image: Path, top: Path | None = None) -> str:
    """The file's or the subject's name, after those of its folders below `top` that it lacks."""
    image, ending = image.absolute(), ""
    if image.parent.name == "mri" and image.suffix == ".mgz":
        ending = "" if image.name == FREESURFER_SCAN.name else f"_{image.stem}"
        image = image.parent.parent
    if image.name.upper() == "DICOMDIR":
        image = image.parent
    name = split_suffix(image.name)[0] + ending
    folders = image.relative_to(top.absolute()).parts[:-1] if top else ()
    return "_".join([*(part for part in folders if part not in name and part != "anat"), name])


def _files(folder: Path, deep: bool) -> Iterator[Path]:
    own = scan_files_in(folder)
    below = {
        child: list(_below(child, deep))
        for child in subfolders(folder)
        if not re.fullmatch(_LABELS, child.name, re.IGNORECASE)
    }
    files = [file for file in own if file.suffix.lower() != ZIP_SUFFIX]
    if files and not deep:
        # What lies beside a person's scan was made from it, but a template may lie beside people.
        named = {
            child: scans for child, scans in below.items() if not _NOBODY.fullmatch(child.name)
        }
        many = sum(map(bool, named.values())) > len(files)
        below = {
            child: scans
            for child, scans in named.items()
            if many or scans == [scan_in(child)] or _is_numbered(child.name)
        }
    for _, scans in sorted((below | {file: [file] for file in own}).items()):
        yield from scans


def _below(folder: Path, deep: bool) -> Iterator[Path]:
    # A folder that cannot be read is listed, so that it gets its row.
    if scan_in(folder) != folder or not os.access(folder, os.R_OK | os.X_OK):
        yield scan_in(folder)
    else:
        yield from _files(folder, deep)


def _is_numbered(name: str) -> bool:
    return bool(re.search(r"\d", re.sub(r"(?i)(?<![a-z])(t[12]|n[34]|spm\d+|cat12)", "", name)))


def _stem(file: Path) -> str:
    return file.name.partition(".")[0]


def _pattern(name: str) -> str:
    """What the names of a cohort's people share: `p#` for p1 and P12."""
    return "sub-" if name.startswith("sub-") else re.sub(r"\d+", "#", name.casefold())
