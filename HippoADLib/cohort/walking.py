"""Walking down a folder of scans, past what holds none."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from HippoADLib.results import files
from HippoADLib.results.folder import stored_result

FREESURFER_SCAN = Path("mri", "orig.mgz")
# What BIDS, FreeSurfer, Clinica's CAPS and macOS keep beside the anatomy.
_NOT_T1 = {
    "func", "dwi", "fmap", "perf", "pet", "derivatives", "sourcedata", "fsaverage", "pet_linear",
    "deeplearning_prepare_data", "__MACOSX",
}  # fmt: skip
# What HippoAD keeps in an output folder, beside the results.
_KEPT = re.compile(rf"earlier-\d+|{files.CACHE}|{files.SCENES}")
_DOCUMENT = re.compile(
    r"\.(json|[ct]sv|txt|md|xlsx?|docx?|pdf|html?|xml|log|png|jpe?g|gif|bvec|bval|py|sh|ini|db|"
    r"mat|tfm|vt[kp]|stats|ya?ml)$|^(readme|license|changes|copying)$",
    re.IGNORECASE,
)


def scan_in(path: Path) -> Path:
    """The scan of a FreeSurfer subject; any other path as it is."""
    return path / FREESURFER_SCAN if os.path.isfile(path / FREESURFER_SCAN) else path  # noqa: PTH113


def is_document(name: str) -> bool:
    return bool(_DOCUMENT.search(name))


def children(folder: Path, hidden: bool = False) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if hidden or child.name[0] != ".")
    except PermissionError:
        return []


def subfolders(folder: Path) -> list[Path]:
    """Those that may hold scans. In a session of Clinica's CAPS, only t1_linear does."""
    found = [child for child in children(folder) if _may_hold_scans(child)]
    return [child for child in found if child.name == "t1_linear"] or found


def folders_below(top: Path) -> Iterator[Path]:
    yield top
    for child in subfolders(top):
        if scan_in(child) == child:
            yield from folders_below(child)


def _may_hold_scans(path: Path) -> bool:
    if not path.is_dir() or path.name in _NOT_T1 or path.match("ses-*/t1/spm"):
        return False
    if path.name == "groups" and path.with_name("subjects").is_dir():  # CAPS's own templates
        return False
    loops = path.is_symlink() and path.resolve() in (path.parent.resolve() / "_").parents
    if loops or (_KEPT.fullmatch(path.name) and is_output_folder(path.parent)):
        return False
    return not is_output_folder(path) or _holds_its_input(path)


def _holds_its_input(out: Path) -> bool:
    """As a person's folder does whose scan was analysed into it, also if it has moved since."""
    results = (stored_result(path.parent) for path in out.glob(f"[!.]*/{files.RESULT}"))
    for scan in (Path(result.input) for result in results if result):
        below = (scan.relative_to(above) for above in scan.parents if above.name == out.name)
        if scan == out.absolute() or any((out / path).exists() for path in below):
            return True
    return False


def is_output_folder(path: Path) -> bool:
    names = (files.LEDGER, files.LOCK, files.RESULT)
    return any(os.path.exists(path / name) for name in names)  # noqa: PTH110
