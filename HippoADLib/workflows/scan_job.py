"""One scan's way from its file to its result folder."""

import logging
from dataclasses import dataclass
from pathlib import Path

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import RefusalError
from HippoADLib.quality.check import Checklist
from HippoADLib.reports.pages import write_report
from HippoADLib.reports.picture import write_picture
from HippoADLib.results import files
from HippoADLib.results.folder import draft_folder, publish
from HippoADLib.results.result import Result
from HippoADLib.workflows import keys, outputs
from HippoADLib.workflows.failures import explained, failed
from HippoADLib.workflows.options import Finish, Progress
from HippoADLib.workflows.subjects import check_outlines, outline_subject
from HippoADLib.workflows.threads import one_thread


@dataclass(frozen=True)
class ScanJob:
    out: Path
    finish: Finish
    save_images: bool
    device: str

    def run(self, entry: Entry, scan_id: str, key: str, progress: Progress) -> Result:
        """Never raises, so that one bad scan does not stop a batch."""
        result = Result(scan_id, entry.source, name=entry.name, versions=keys.versions(), key=key)
        try:
            with one_thread(), draft_folder(self.out) as draft:
                self._analyse(entry, draft, result, progress)
                progress("Writing the report", 0.95)
                write_report(result, draft)
                publish(draft, result)
        except Exception as error:
            logging.getLogger(__name__).debug("%s failed", entry.image, exc_info=True)
            return failed(entry, scan_id, error)
        return result

    def _analyse(self, entry: Entry, draft: Path, result: Result, progress: Progress) -> None:
        checklist = Checklist()
        try:
            subject = outline_subject(entry, checklist, progress, self.device)
            result.segmentation = outputs.segmentation_record(subject, entry)
            write_picture(subject, draft / files.PICTURE)
            check_outlines(subject, entry, checklist)
            outputs.write_segmentation(subject, draft, result)
            if entry.image.is_file():
                result.geometry["scan_sha256"] = files.digest(entry.image)
            if self.save_images:
                outputs.write_whole_images(subject, draft)
            self.finish(subject, entry, draft, result, progress)
        except RefusalError as error:
            result.status, result.message = "refused", explained(error, entry)
            result.measurements, result.predictions = {}, []
            for path in draft.iterdir():
                if path.name != files.PICTURE:
                    path.unlink()
        result.checks = {
            each.name: each.as_json(result.status != "ok") for each in checklist.findings
        }
