"""From the paths that a user names to a list of scans."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.table import TABLE_SUFFIXES, read_table
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.reading import SUFFIXES

FREESURFER_SCAN = Path("mri", "orig.mgz")


def list_scans(
    paths: Iterable[Path], segmentation: Path | None = None, aligned: bool = False
) -> list[Entry]:
    """A path that turns out to be no scan is listed too, and fails when its turn comes."""
    entries = [
        replace(entry, name=entry.name or _name_of(entry.image), aligned=aligned or entry.aligned)
        for path in paths
        for entry in _expand(path)
    ]
    if segmentation is None:
        return entries
    if len(entries) != 1:
        raise HippoADError(
            f"one segmentation was given for {len(entries)} scans",
            "List them in a table with the columns image and segmentation",
        )
    return [replace(entries[0], segmentation=segmentation)]


def _expand(path: Path) -> list[Entry]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        return [replace(entry, image=_scan_in(entry.image)) for entry in read_table(path)]
    if not path.is_dir() or _scan_in(path) != path:
        return [Entry("", _scan_in(path))]
    children = sorted(_scan_in(child) for child in path.iterdir() if not child.name.startswith("."))
    # A header and image pair is one scan. A folder with no scan files is taken for DICOM.
    scans = [
        c for c in children if c.name.lower().endswith(SUFFIXES) and c.suffix.lower() != ".hdr"
    ]
    return [Entry("", scan) for scan in scans or [path]]


def _scan_in(path: Path) -> Path:
    """The scan of a FreeSurfer subject; any other path as it is."""
    return path / FREESURFER_SCAN if (path / FREESURFER_SCAN).is_file() else path


def _name_of(image: Path) -> str:
    image = image.absolute()
    if image.parent.name == "mri" and image.suffix == ".mgz":
        subject = image.parent.parent.name
        return subject if image.name == FREESURFER_SCAN.name else f"{subject}_{image.stem}"
    suffix = next((s for s in SUFFIXES if image.name.lower().endswith(s)), "")
    return image.name[: len(image.name) - len(suffix)]
