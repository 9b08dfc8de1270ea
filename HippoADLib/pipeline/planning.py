"""What is left to do for a scan, given what its result folder holds already."""

from dataclasses import dataclass, replace
from pathlib import Path

from HippoADLib.cohort.entry import Entry
from HippoADLib.pipeline.keys import subject_keys
from HippoADLib.pipeline.person import with_earlier
from HippoADLib.pipeline.request import Request
from HippoADLib.results import files
from HippoADLib.results.folder import changed_files, stored_result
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
    path = entry.segmentation
    if entry.segmentation_source or path is None or path.name != files.LABELS:
        return entry
    result = stored_result(path.parent)
    stated = result.segmentation if result else {}
    return replace(
        entry,
        segmentation_source=stated.get("source", ""),
        segmenter=stated.get("segmenter") or entry.segmenter,
    )


def _with_corrections(job: ScanJob) -> ScanJob:
    """An outline that someone has corrected stays in force until its file is deleted."""
    earlier, labels = job.earlier_with_same("scan"), job.folder / files.LABELS
    if not (earlier and job.keys and labels.is_file()):
        return job
    given = job.entry.segmentation
    if given and given.resolve() != labels.resolve() and not earlier.stands_for(given):
        return job
    edited = files.digest(labels) != earlier.files.get(files.LABELS)
    if not (edited or earlier.segmentation.get("corrected")):
        return job
    entry = with_stated_source(replace(job.entry, segmentation=labels))
    outline = subject_keys(entry, job.device) if edited else earlier.keys
    return replace(job, entry=entry, keys=job.keys | {"outline": outline["outline"]})
