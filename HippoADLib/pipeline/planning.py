"""What is left to do for a scan, given what its result folder holds already."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from HippoADLib.cohort.content_keys import scan_key
from HippoADLib.cohort.entry import Entry
from HippoADLib.pipeline.keys import subject_keys
from HippoADLib.pipeline.person import with_earlier
from HippoADLib.pipeline.request import Request
from HippoADLib.results import files
from HippoADLib.results.folder import (
    changed_files,
    is_corrected,
    is_edited,
    result_of_labels,
    stored_result,
)
from HippoADLib.results.listing import folder_results
from HippoADLib.results.result import Result


@dataclass(frozen=True)
class ScanJob:
    """`folder` is the scan's, and `earlier` the result in it. `aside` takes what is replaced.

    `keys` are those of the outline and of each part of the result that is asked for.
    """

    entry: Entry
    request: Request
    device: str
    folder: Path
    aside: Path
    keys: dict[str, str]
    earlier: Result | None

    def is_done(self) -> bool:
        return bool(
            self.keys
            and self.earlier
            and (self.earlier.id, self.earlier.input) == (self.folder.name, self.entry.source)
            and self.keys.items() <= self.earlier.keys.items()
            # A model's refusal says nothing of a run without that model.
            and (self.earlier.status == "ok" or self.keys == self.earlier.keys)
            and not changed_files(self.folder, self.earlier)
        )

    def earlier_with_same(self, *names: str) -> Result | None:
        """The earlier result, if it has figures and none of these keys differs from this run's."""
        earlier = self.earlier
        if earlier is None or earlier.status != "ok":
            return None
        same = all(earlier.keys.get(name) == self.keys[name] for name in names if name in self.keys)
        return earlier if same else None

    def standing(self, result: Result) -> Result | None:
        """The earlier result of this scan, where this run's `result` has no figures.

        It gives way only to a newer HippoAD's refusal, and even then not if it was corrected.
        """
        earlier = self.earlier_with_same("scan")
        if earlier is None or result.status == "ok":
            return None
        other_options = self.entry.aligned != earlier.geometry.get("aligned")
        corrected = is_corrected(self.folder / files.LABELS, earlier)
        if result.status == "failed" or other_options or corrected:
            return earlier
        return self.earlier_with_same("scan", "code")


def moved_scans(entries: Sequence[Entry], out: Path) -> dict[tuple[str, str], str]:
    """By name and input, the ID of each scan that has a result from before it was moved."""
    results = folder_results(out)
    left_behind = {
        (result.name, result.keys["scan"]): result.id
        for result in results
        if result.keys.get("scan") and not os.path.exists(result.input)  # noqa: PTH110
    }
    names, inputs = {name for name, _ in left_behind}, {result.input for result in results}
    new = (entry for entry in entries if entry.name in names and entry.source not in inputs)
    found = {(e.name, e.source): left_behind.get((e.name, scan_key(e.image))) for e in new}
    return {scan: scan_id for scan, scan_id in found.items() if scan_id}


def plan_job(entry: Entry, request: Request, device: str, folder: Path, aside: Path) -> ScanJob:
    entry = with_stated_source(entry)
    keys = subject_keys(entry, device)
    earlier = stored_result(folder)
    if keys and earlier and earlier.keys.get("scan") == keys["scan"]:
        entry = with_earlier(entry, earlier)
    keys |= request.keys(entry) if keys else {}
    return _with_corrections(ScanJob(entry, request, device, folder, aside, keys, earlier))


def with_stated_source(entry: Entry) -> Entry:
    """The label map in a result folder is of that result's source, whoever has edited it since."""
    result = entry.segmentation and result_of_labels(entry.segmentation)
    if not result:
        return entry
    return replace(
        entry,
        segmentation_source=entry.segmentation_source or result.segmentation.get("source", ""),
        segmenter=result.segmentation.get("segmenter") or entry.segmenter,
    )


def _with_corrections(job: ScanJob) -> ScanJob:
    """An outline that someone has corrected stays in force until its file is deleted."""
    earlier, labels = job.earlier_with_same("scan"), job.folder / files.LABELS
    if not (earlier and job.keys and is_corrected(labels, earlier)):
        return job
    given = job.entry.segmentation
    if given and given.resolve() != labels.resolve() and not earlier.stands_for(given):
        return job
    if earlier.read_otherwise(job.entry.series, job.entry.axes):
        return job
    entry = with_stated_source(replace(job.entry, segmentation=labels))
    outline = subject_keys(entry, job.device) if is_edited(labels, earlier) else earlier.keys
    return replace(job, entry=entry, keys=job.keys | {"outline": outline["outline"]})
