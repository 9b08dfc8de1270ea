"""From a file to a checked `Subject`: the steps that every command shares."""

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import about
from HippoADLib.imaging.preprocessing import preprocess
from HippoADLib.imaging.reading import read_scan
from HippoADLib.quality.check import Checklist
from HippoADLib.quality.outline_checks import agreement_check, is_whole, outline_checks
from HippoADLib.quality.region_checks import region_checks
from HippoADLib.quality.scan_checks import image_checks, registration_checks
from HippoADLib.representations.subject import Subject
from HippoADLib.segmentation.other_tools import read_segmentation
from HippoADLib.segmentation.segmenter import segment_hippocampi
from HippoADLib.workflows.options import Progress, ignore
from HippoADLib.workflows.threads import one_thread


def load_subject(entry: Entry, device: str = "cpu") -> Subject:
    """Raises `RefusalError` if a check fails."""
    checklist = Checklist()
    with one_thread(), about(entry.image):
        subject = outline_subject(entry, checklist, ignore, device)
        check_outlines(subject, entry, checklist)
    return subject


def outline_subject(entry: Entry, checklist: Checklist, progress: Progress, device: str) -> Subject:
    progress("Reading the scan", 0.1)
    read = read_scan(entry.image, entry.axes, entry.series)
    image, stored = read.image, read.grid
    checklist.require(image_checks(image))

    progress("Registering and correcting", 0.2)
    scan = preprocess(image, entry.aligned)
    checklist.require(registration_checks(scan))
    checklist.require(region_checks(scan))

    progress("Segmenting", 0.45)
    segmentation = built_in = segment_hippocampi(scan, device)
    if entry.segmentation:
        segmentation = read_segmentation(
            entry.segmentation, stored, scan.scan_to_template, built_in
        )
        for side, outline in segmentation.outlines.items():
            with about(entry.segmentation):
                checklist.require(agreement_check(scan, outline, built_in.outlines[side]))
    whole = tuple(
        side for side, outline in segmentation.outlines.items() if is_whole(scan, outline)
    )
    return Subject(stored, scan, segmentation, whole)


def check_outlines(subject: Subject, entry: Entry, checklist: Checklist) -> None:
    with about(entry.segmentation or entry.image):
        for outline in subject.segmentation.outlines.values():
            checklist.require(outline_checks(subject.scan, outline))
