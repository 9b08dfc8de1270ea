"""Bringing the review of a batch into a study of the same scans."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from HippoADLib.cohort.content_keys import scan_key
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.walking import is_output_folder
from HippoADLib.errors import UnreadableError
from HippoADLib.results import files
from HippoADLib.results.folder import is_corrected, stored_result
from HippoADLib.results.result import BUILT_IN, Result
from HippoADLib.results.review import is_rejected, read_review

LEFT_OUT = "rejected in the review"

# The folders and results of the scans that were rejected or corrected, by the scans' file names.
Reviewed = Mapping[str, Sequence[tuple[Path, Result]]]


def reviewed_scans(table: Path, named: Path | None) -> Reviewed:
    """Those of the `named` output folder, or else of any that holds the table or lies beside it."""
    if named and not is_output_folder(named):
        raise UnreadableError("not an output folder of HippoAD", "Name the batch's folder", named)
    near = filter(is_output_folder, (table.parent, *sorted(table.parent.glob("*/"))))
    found: dict[str, list[tuple[Path, Result]]] = {}
    for out in [named] if named else near:
        for path in sorted(out.absolute().glob(f"[!.]*/{files.RESULT}")):
            folder, result = path.parent, stored_result(path.parent)
            if result and (_is_rejected(folder) or is_corrected(folder / files.LABELS, result)):
                for name in _names(result.input):
                    found.setdefault(name, []).append((folder, result))
    return found


def as_reviewed(entry: Entry, reviewed: Reviewed) -> Entry | None:
    """With its corrected outline, if it has one. None if the scan was rejected."""
    named = dict(each for name in _names(entry.source) for each in reviewed.get(name, []))
    key = scan_key(entry.image) if named else ""
    results = {folder: result for folder, result in named.items() if _is_of(result, entry, key)}
    if any(map(_is_rejected, results)):
        return None
    for folder, result in results.items():
        wanted = entry.segmentation or result.segmentation.get("source") == BUILT_IN
        if wanted and result.stands_for(entry.segmentation):
            return replace(entry, segmentation=folder / files.LABELS)
    return entry


def _is_rejected(folder: Path) -> bool:
    return is_rejected(read_review(folder))


def _names(scan: str) -> set[str]:
    """Its own and, for a link, its target's. The batch may have run on another system."""
    return {PureWindowsPath(path).name for path in (scan, os.path.realpath(scan))}


def _is_of(result: Result, entry: Entry, key: str) -> bool:
    """The scan may have moved since the batch, or another may have taken its place."""
    if result.read_otherwise(entry.series, entry.axes):
        return False
    own_key = result.keys.get("scan")
    if os.path.realpath(result.input) == os.path.realpath(entry.image):
        return not own_key or own_key == key
    return bool(key) and own_key == key and not os.path.exists(result.input)  # noqa: PTH110
