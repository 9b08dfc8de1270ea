"""One scan's way from its file to its result folder."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

import SimpleITK as sitk

from HippoADLib import __version__, resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import HippoADError, RefusalError
from HippoADLib.quality.check import Checklist
from HippoADLib.reports.pages import write_report
from HippoADLib.reports.picture import write_picture
from HippoADLib.representations.subject import Subject
from HippoADLib.results import files
from HippoADLib.results.folder import draft_folder, publish
from HippoADLib.results.result import Result
from HippoADLib.workflows import outputs
from HippoADLib.workflows.options import Progress, ignore
from HippoADLib.workflows.subjects import check_outlines, one_thread, outline_subject

# What a command does after the segmentation: it writes into the folder and adds to the result.
Finish = Callable[[Subject, Path, Result, Progress], None]


@dataclass(frozen=True)
class ScanJob:
    out: Path
    finish: Finish
    save_images: bool

    def __call__(self, entry: Entry, scan_id: str, progress: Progress = ignore) -> Result:
        """Never raises, so that one bad scan does not stop a batch."""
        result = Result(scan_id, entry.source, name=entry.name, versions=_versions())
        try:
            with one_thread(), draft_folder(self.out) as draft:
                self._analyse(entry, draft, result, progress)
                progress("Writing the report", 0.95)
                write_report(result, draft)
                publish(draft, result)
        except Exception as error:
            logging.getLogger(__name__).debug("%s failed", entry.image, exc_info=True)
            return Result(scan_id, entry.source, "failed", _explained(error, entry), entry.name)
        return result

    def _analyse(self, entry: Entry, draft: Path, result: Result, progress: Progress) -> None:
        checklist = Checklist()
        try:
            subject = outline_subject(entry, checklist, progress)
            result.segmentation = outputs.segmentation_record(subject, entry)
            write_picture(subject, draft / files.PICTURE)
            check_outlines(subject, entry, checklist)
            outputs.write_segmentation(subject, draft, result)
            if self.save_images:
                outputs.write_whole_images(subject, draft)
            self.finish(subject, draft, result, progress)
        except RefusalError as error:
            result.status, result.message = "refused", _explained(error, entry)
            result.measurements, result.predictions = {}, []
            for path in draft.iterdir():
                if path.name != files.PICTURE:
                    path.unlink()
        result.checks = checklist.as_json(with_volumes=result.status == "ok")


def _explained(error: Exception, entry: Entry) -> str:
    if isinstance(error, HippoADError):
        cause, remedy = error.cause, error.remedy
    elif isinstance(error, MemoryError):
        cause, remedy = "the memory ran out", "Close other programs, or lower --jobs"
    elif isinstance(error, OSError):
        cause, remedy = (
            f"the result could not be written ({error.strerror})",
            "Check the output folder",
        )
    else:
        cause, remedy = f"unexpected {error!r}", "Please report it, with the output of --verbose"
    return str(HippoADError(cause, remedy, getattr(error, "file", None) or entry.image))


@cache
def _versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numpy", "scipy", "nibabel", "torch")}
    weights = files.digest(resources.SEGMENTER)[:12]
    return {
        "hippoad": __version__,
        "segmenter": weights,
        **libraries,
        "SimpleITK": sitk.Version.VersionString(),
    }
