"""From a file to a checked `Subject`: the steps that every command shares."""

import operator
from dataclasses import dataclass, replace

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import RefusalError, about
from HippoADLib.execution.listener import SILENT, Progress
from HippoADLib.execution.threads import one_thread
from HippoADLib.execution.workers import Call
from HippoADLib.imaging.preprocessing import preprocess
from HippoADLib.imaging.reading import read_scan
from HippoADLib.quality.check import Checklist, Finding
from HippoADLib.quality.outline_checks import agreement_check, is_whole, outline_checks
from HippoADLib.quality.region_checks import region_checks
from HippoADLib.quality.scan_checks import image_checks, registration_checks
from HippoADLib.representations.subject import Subject
from HippoADLib.segmentation.corrections import with_origin
from HippoADLib.segmentation.other_tools import read_segmentation
from HippoADLib.segmentation.segmenter import segment_hippocampi


@dataclass(frozen=True, eq=False)
class Examination:
    """`findings` end with the check that failed, if one did. A scan that was refused only after
    it was outlined has a `subject` too, so that its outline can be looked at.
    """

    findings: list[Finding]
    subject: Subject | None
    refusal: RefusalError | None = None

    def accepted(self) -> Subject:
        if self.refusal:
            raise self.refusal
        assert self.subject
        return self.subject


def load_subject(entry: Entry, device: str = "cpu") -> Subject:
    """Raises `RefusalError` if a check fails."""
    with one_thread(), about(entry.image):
        return examine(entry, device).accepted()


def outlined_by(segmenter: int, subject: Subject, device: str) -> Subject:
    """With that version's outlines, unless a person or another tool has drawn the subject's."""
    scan, present = subject.scan, subject.segmentation
    if present.segmenter in (None, segmenter) or present.corrected:
        return subject
    segmentation = segment_hippocampi(scan, device, segmenter)
    for outline in segmentation.outlines.values():
        Checklist().require(outline_checks(scan, outline))
    return replace(subject, segmentation=segmentation)


def examine(
    entry: Entry, device: str, progress: Progress = SILENT.step, call: Call = operator.call
) -> Examination:
    checklist, subject = Checklist(), None
    try:
        progress("Reading the scan", 0.1)
        read = read_scan(entry.image, entry.axes, entry.series)
        image, stored = read.image, read.grid
        checklist.require(image_checks(image))

        progress("Registering and correcting", 0.2)
        scan = preprocess(image, entry.aligned)
        checklist.require(registration_checks(scan))
        checklist.require(region_checks(scan))

        progress("Segmenting", 0.45)
        segmentation = built_in = segment_hippocampi(scan, device, entry.segmenter, call)
        with about(entry.segmentation or entry.image):
            if entry.segmentation:
                to_template = scan.scan_to_template
                given = read_segmentation(entry.segmentation, stored, to_template, built_in)
                for side, outline in given.outlines.items():
                    checklist.require(agreement_check(scan, outline, built_in.outlines[side]))
                grid = stored.moved(to_template)
                segmentation = with_origin(given, built_in, grid, entry.segmentation_source)
            outlines = segmentation.outlines
            whole = tuple(side for side, outline in outlines.items() if is_whole(scan, outline))
            subject = Subject(stored, scan, segmentation, whole, read.dicom)
            for outline in outlines.values():
                checklist.require(outline_checks(scan, outline))
    except RefusalError as refusal:
        return Examination(checklist.findings, subject, refusal)
    return Examination(checklist.findings, subject)
