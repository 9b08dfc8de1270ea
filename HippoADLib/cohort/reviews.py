"""Bringing the review of a batch into a study of the same scans."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.walking import is_output_folder
from HippoADLib.errors import UnreadableError
from HippoADLib.results import files
from HippoADLib.results.folder import is_corrected, stored_result
from HippoADLib.results.result import Result
from HippoADLib.results.review import is_rejected, read_review

LEFT_OUT = "rejected in the review"

# Result folders with their results, by their scans' real paths.
Reviewed = Mapping[str, Sequence[tuple[Path, Result]]]


def reviewed_scans(table: Path, named: Path | None) -> Reviewed:
    """Those of the `named` output folder, or else of any that holds the table or lies beside it."""
    if named and not is_output_folder(named):
        raise UnreadableError("not an output folder of HippoAD", "Name the batch's folder", named)
    near = filter(is_output_folder, (table.parent, *sorted(table.parent.glob("*/"))))
    found: dict[str, list[tuple[Path, Result]]] = {}
    for out in [named] if named else near:
        for path in sorted(out.absolute().glob(f"[!.]*/{files.RESULT}")):
            if result := stored_result(path.parent):
                found.setdefault(os.path.realpath(result.input), []).append((path.parent, result))
    return found


def as_reviewed(entry: Entry, reviewed: Reviewed) -> Entry | None:
    """With its corrected outline, if it has one. None if the scan was rejected."""
    results = reviewed.get(os.path.realpath(entry.image), [])
    if any(is_rejected(read_review(folder)) for folder, _ in results):
        return None
    for folder, result in results:
        if is_corrected(folder / files.LABELS, result) and result.stands_for(entry.segmentation):
            return replace(entry, segmentation=folder / files.LABELS)
    return entry
