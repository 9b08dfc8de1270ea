"""The files in which other tools leave one scan's segmentation."""

import re
from pathlib import Path

from HippoADLib.errors import UnreadableError
from HippoADLib.imaging.scan_files import files_of_scan

# In a subject folder, the first of these that exists. FastSurfer leaves an aseg.mgz too.
SUBJECT_FILES = ("aparc.DKTatlas+aseg.deep.mgz", "aseg.mgz", "synthseg.mgz", "aseg.auto.mgz")
_FIRST_ENDING = re.compile(
    r"(-[LR]_Hipp_(first\.vtk|(first|corr)\.nii(\.gz)?)|_all_\w+_firstseg\.nii(\.gz)?)$"
)
# FreeSurfer and HippUnfold write the subfields of each side to a file of its own.
_SIDES = (
    (re.compile(r"^[lr]h(?=\.hippo)"), ("lh", "rh")),
    (re.compile(r"(?<=hemi-)[LR](?=_)"), ("L", "R")),
)


def files_of_segmentation(path: Path) -> list[Path]:
    """Every file whose content can change what is read. Raises `OSError` or `UnreadableError`."""
    file = segmentation_file(path)
    sides = files_of_both_sides(file)
    return first_run(file) or [each for side in sides for each in files_of_scan(side)]


def segmentation_file(path: Path) -> Path:
    """Of a subject's folder or a FIRST run's; any other path as it is."""
    if not path.is_dir():
        return path
    for name in SUBJECT_FILES:
        for file in (path / "mri" / name, path / name):
            if file.exists():
                return file
    runs = {_FIRST_ENDING.sub("", file.name): file for file in _of_first(path)}
    if len(runs) != 1:
        raise UnreadableError(
            "neither a FreeSurfer subject nor a folder with one FIRST result",
            "Name the label file or the mesh itself",
            path,
        )
    return next(iter(runs.values()))


def first_run(file: Path) -> list[Path]:
    """If it is one of FIRST's files, all those of its run, for which it stands."""
    if not _FIRST_ENDING.search(file.name):
        return []
    prefix = _FIRST_ENDING.sub("", file.name)
    return [each for each in _of_first(file.parent) if _FIRST_ENDING.sub("", each.name) == prefix]


def files_of_both_sides(path: Path) -> list[Path]:
    """The file and, where its name gives a side, the other side's if that exists."""
    for side, spellings in _SIDES:
        if side.search(path.name):
            both = [path.with_name(side.sub(each, path.name)) for each in spellings]
            return [file for file in both if file == path or file.exists()]
    return [path]


def _of_first(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.iterdir()) if _FIRST_ENDING.search(file.name)]
