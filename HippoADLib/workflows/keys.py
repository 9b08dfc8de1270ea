"""Keys that change with anything that could change an answer: content, options, code."""

import hashlib
import json
import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

import HippoADLib
from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.results import files

# More than the largest scan holds, so the input will be refused, and at once.
MAX_HASHED_BYTES = 8 * 2**30
_LIBRARIES = ("numpy", "scipy", "nibabel", "torch", "SimpleITK")


def key_of(*parts: object) -> str:
    """Of values whose `repr` says all about them."""
    return hashlib.sha256(json.dumps(parts, default=repr, sort_keys=True).encode()).hexdigest()[:32]


def scan_key(entry: Entry) -> str:
    """Of a scan's content and how it is to be read. Empty if it cannot be read."""
    try:
        scan, outlines = _scan_files(entry.image), _outline_files(entry.segmentation)
        if sum(file.stat().st_size for file in (*scan, *outlines)) > MAX_HASHED_BYTES:
            return ""
        # An outline's name says which tool drew it.
        named = [(file.name, files.digest(file)) for file in outlines]
        how = (
            entry.image.suffix,
            entry.aligned,
            entry.axes,
            entry.series,
            bool(entry.segmentation),
        )
        return key_of([files.digest(file) for file in scan], named, how)
    except OSError:
        return ""


@cache
def code_key(*patterns: str) -> str:
    """Of the library's own files that match, the bundled resources, and the other libraries."""
    library = Path(HippoADLib.__file__).parent
    sources = sorted(file for pattern in patterns for file in library.glob(pattern))
    bundled = sorted(resources.TEMPLATE_T1.parent.iterdir())
    return key_of([files.digest(file) for file in (*sources, *bundled)], versions())


@cache
def versions() -> dict[str, str]:
    own = {"hippoad": HippoADLib.__version__, "segmenter": files.digest(resources.SEGMENTER)[:12]}
    return own | {name: metadata.version(name) for name in _LIBRARIES}


def _scan_files(path: Path) -> list[Path]:
    if path.is_dir():
        return _files_among(path.rglob("*"))
    if path.suffix.lower() in (".img", ".hdr"):
        return _files_among(file for file in path.parent.iterdir() if file.stem == path.stem)
    if path.suffix.lower() == ".nhdr":
        with path.open(errors="replace") as header:
            named = re.findall(r"^data ?file: *(.+)$", header.read(2**20), re.MULTILINE)
        return [path, *(path.parent / name.strip() for name in named)]
    return [path]


def _outline_files(path: Path | None) -> list[Path]:
    if path is None:
        return []
    if path.is_dir():
        near = (*path.iterdir(), *path.glob("mri/*"))
        return _files_among(file for file in near if re.search("seg|first", file.name))
    run = re.match(r"(.*)(-[LR]_Hipp_first|_all_\w+_firstseg)", path.name)
    others = (file for file in path.parent.iterdir() if run and file.name.startswith(run[1]))
    return [*_scan_files(path), *_files_among(others if run else ())]


def _files_among(paths: Iterable[Path]) -> list[Path]:
    return sorted(path for path in paths if path.is_file())
